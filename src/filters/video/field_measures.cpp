#include "filters/video/field_measures.hpp"

#include <numeric>

#include "base/arithmetic.hpp"
#include "filters/names.hpp"
#include "filters/pictures.hpp"
#include "filters/yuv/coding.hpp"

namespace gaso::filters::video {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;

int first_field_of(const Picture& picture) {
  return picture.layout.tags.field_order == FieldOrder::bottom_first ? 1 : 0;
}

// Sums down the columns of a frame's brightness, which vectors and warps both do well.
class FieldSums {
 public:
  FieldSums(graph::Graph& graph, const Picture& input)
      : input_(input),
        size_{input.layout.width, ceil_div(input.layout.height, 2 * rows_in_a_measure)},
        stage_(graph, "field_measures", size_) {}

  // Row 0 is in the second field, and is the `step`th such row of this run.
  Value row(const Picture& picture, int step, int down) {
    const int offset = 2 * step + 1 - first_field_of(input_) + down;
    // Luma, gray or green. Reflection keeps to the rows of one field.
    const int channel = input_.layout.format.is_yuv() || is_gray(input_.layout.format) ? 0 : 1;
    return to_float(stage_.load(picture.stage(), channel, stage_.x(),
                                2 * rows_in_a_measure * stage_.y() + offset,
                                ir::Border::reflect101));
  }

  // What alternates from row to row. Fields that differ by d give 8d, and smooth detail nothing.
  Value combing(const Picture& first, const Picture& second, int step) {
    const Value outer = row(second, step, -2) + row(second, step, 2);
    return fma(row(first, step, -1) + row(first, step, 1), -4, fma(row(second, step, 0), 6, outer));
  }

  template <class Term>
  Value sum_of_squares(Term term, double gain) {
    Value sum = stage_.real(0);
    for (int step = 0; step < rows_in_a_measure; ++step) sum = fma(term(step), term(step), sum);
    const Layout& layout = input_.layout;
    const double span = layout.format.is_yuv() ? yuv::coding_of(layout, yuv::Plane::luma).span
                                               : full_scale(layout.format.type);
    return sum * (1 / (span * span * gain * gain));
  }

  Picture finish(const ir::Values& sums, Channels channels) {
    return {{size_.width,
             size_.height,
             {channels, SampleType::f32, sums.size() > 1 ? Packing::planar : Packing::interleaved}},
            {stage_.finish(sums)}};
  }

 private:
  const Picture& input_;
  Size size_;
  StageBuilder stage_;
};

Picture matched(const Context& context, const Picture& input, const Arguments& arguments) {
  const Picture before = other_in_any_format(context, arguments["other"]);
  FieldSums sums(context.graph, input);
  const auto combing = [&](const Picture& first, const Picture& second) {
    return sums.sum_of_squares([&](int step) { return sums.combing(first, second, step); }, 8);
  };
  const auto change = [&](int step) {
    return sums.row(input, step, -1) - sums.row(before, step, -1);
  };
  return sums.finish({combing(input, input), combing(input, before), combing(before, input),
                      sums.sum_of_squares(change, 1)},
                     Channels::rgba);
}

Picture combed(const Context& context, const Picture& input, const Arguments& /*arguments*/) {
  // Noise and thin lines comb by 0.27 to 0.3 times the detail within the two fields.
  constexpr double detail_share = 0.5;
  FieldSums sums(context.graph, input);
  const auto detail = [&](int top) {
    return sums.sum_of_squares(
        [&](int step) { return sums.row(input, step, top) - sums.row(input, step, top + 2); }, 1);
  };
  const Value combing =
      sums.sum_of_squares([&](int step) { return sums.combing(input, input, step); }, 8);
  // The detail of every row that the combing reads is counted, so that a line at a run's end has
  // its own.
  const Value all_detail = detail(-1) + max(detail(-2), detail(0));
  return sums.finish({fma(all_detail, -detail_share, combing)}, Channels::gray);
}

Picture woven(const Context& context, const Picture& input, const Arguments& arguments) {
  const Picture other = other_in_any_format(context, arguments["other"]);
  Picture result = input;
  for (std::size_t plane = 0; plane < result.stages.size(); ++plane) {
    StageBuilder stage(context.graph, "weave", context.graph[input.stages[plane]].size);
    ir::Values pixel = stage.pixel(input.stages[plane]);
    const ir::Values second = stage.pixel(other.stages[plane]);
    for (std::size_t c = 0; c < pixel.size(); ++c)
      pixel[c] = select(equal(stage.y() & 1, first_field_of(input)), pixel[c], second[c]);
    result.stages[plane] = stage.finish(pixel);
  }
  return result;
}

Filter tool_of(decltype(Filter::apply) apply, bool has_other) {
  Filter filter{.name = "inverse_telecine", .apply = apply, .takes_yuv = true};
  if (has_other) filter.parameters = {{.name = "other", .kind = Kind::image}};
  return filter;
}

}  // namespace

const Filter& match_fields() {
  static const Filter filter = tool_of(matched, true);
  return filter;
}

const Filter& find_combing() {
  static const Filter filter = tool_of(combed, false);
  return filter;
}

const Filter& weave_fields() {
  static const Filter filter = tool_of(woven, true);
  return filter;
}

std::vector<double> block_means(const ConstView& measures, int channel) {
  constexpr int side = 2 * rows_in_a_measure;
  std::vector<double> means;
  for (int y = 0; y < measures.layout.height; ++y) {
    const auto* row = reinterpret_cast<const float*>(measures.planes[channel].row(y));
    for (int x = 0; x < measures.layout.width; x += side) {
      const float sum =
          std::accumulate(row + x, row + std::min(x + side, measures.layout.width), 0.0F);
      means.push_back(std::isfinite(sum) ? sum / (side * rows_in_a_measure) : 0);
    }
  }
  return means;
}

}  // namespace gaso::filters::video

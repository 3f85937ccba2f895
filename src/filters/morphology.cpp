// Filters that take the least or the greatest sample under a shape.
#include <algorithm>
#include <cmath>
#include <map>

#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/sliding.hpp"
#include "filters/window.hpp"
#include "filters/yuv/routes.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

enum class Shape : std::uint8_t { square, disk, cross };

// The rows of a larger disk are taken in loops.
constexpr int largest_written_disk = 21;
// How many runs a stage may join into a longer one.
constexpr int most_element_runs = 13;

// How far each row of a disk reaches from its centre, from the middle row outwards: the shape of
// OpenCV's MORPH_ELLIPSE.
std::vector<std::int32_t> disk_reaches(int radius) {
  std::vector<std::int32_t> reaches;
  for (int row = 0; row <= radius; ++row) {
    reaches.push_back(static_cast<int>(std::lround(std::sqrt(radius * radius - row * row))));
  }
  return reaches;
}

// A stage that holds the best within `reach` along a row, and has `margin` more columns each side.
struct Runs {
  StageId stage = 0;
  int reach = 0;
  int margin = 0;
};

// One erosion or dilation.
class Morphology {
 public:
  Morphology(graph::Graph& graph, Reduction reduction, const Arguments& arguments)
      : graph_(graph),
        name_(reduction == Reduction::least ? "erode" : "dilate"),
        reduction_(reduction),
        shape_(arguments.choice<Shape>("shape")),
        size_(arguments.integer("size")),
        radius_(size_ / 2),
        border_(border_of(arguments)) {}

  StageId apply(StageId from) const {
    if (size_ == 1) return from;
    if (shape_ == Shape::disk) return size_ <= largest_written_disk ? small_disk(from) : disk(from);
    const SlidingWindow window{name_, reduction_, {size_, size_}, border_};
    if (!is_large(window.size)) return small_square_or_cross(from);
    return shape_ == Shape::square ? slide_rectangle(graph_, from, window)
                                   : slide_cross(graph_, from, window);
  }

 private:
  Values better(Values a, const Values& b) const { return joined(reduction_, std::move(a), b); }

  StageId small_square_or_cross(StageId from) const {
    const Runs rows = lengthened({from}, radius_);
    StageBuilder stage(graph_, name_ + ".down", graph_[from].extent);
    const Value x = stage.x();
    const Value y = stage.y();
    return stage.finish(joined(reduction_, size_, [&](int k) {
      const bool whole_row = shape_ == Shape::square || k == radius_;
      return stage.pixel(whole_row ? rows.stage : from, x, y + (k - radius_), border_);
    }));
  }

  Runs lengthened(Runs runs, int reach) const {
    while (runs.reach < reach) {
      const int length = 2 * runs.reach + 1;
      const int next = std::min(reach, most_element_runs * length / 2);
      const int margin = radius_ - next;
      graph::Extent size = graph_[runs.stage].extent;
      size.width = longer(graph_, size.width, 2 * (margin - runs.margin));
      StageBuilder stage(graph_, name_ + ".across", size);
      const Value first = stage.x() + (runs.margin - margin - next + runs.reach);
      const Value y = stage.y();
      const Values best = joined(reduction_, 2 * next / length + 1, [&](int k) {
        const int offset = std::min(k * length, 2 * (next - runs.reach));
        return stage.pixel(runs.stage, first + offset, y, border_);
      });
      runs = {stage.finish(best), next, margin};
    }
    return runs;
  }

  // A run for each length of the disk's rows, each made from the one before. Its rows are joined
  // from the top, so that a thread that slides down keeps one value for each.
  StageId small_disk(StageId from) const {
    const std::vector<std::int32_t> reaches = disk_reaches(radius_);
    const std::size_t channels = graph_[from].channels.size();
    StageBuilder across(graph_, name_ + ".across", graph_[from].extent);
    const auto at = [&](int right) {
      return across.pixel(from, across.x() + right, across.y(), border_);
    };
    Values runs;
    Values run = at(0);
    std::map<int, std::size_t> first_channel;
    for (int reach = 0; reach <= radius_; ++reach) {
      if (reach > 0) run = better(better(run, at(-reach)), at(reach));
      if (std::ranges::count(reaches, reach) == 0) continue;
      first_channel[reach] = runs.size();
      runs.insert(runs.end(), run.begin(), run.end());
    }
    const StageId rows = across.finish(runs);
    StageBuilder stage(graph_, name_ + ".down", graph_[from].extent);
    Values best;
    for (int row = -radius_; row <= radius_; ++row) {
      const Values all = stage.pixel(rows, stage.x(), stage.y() + row, border_);
      const std::span own =
          std::span(all).subspan(first_channel.at(reaches[std::abs(row)]), channels);
      best = better(best, {own.begin(), own.end()});
    }
    return stage.finish(best);
  }

  // Two runs cover any row of the disk that is up to twice as long, so a few lengths serve all.
  StageId disk(StageId from) const {
    const std::vector<std::int32_t> reaches = disk_reaches(radius_);
    StageBuilder stage(graph_, name_ + ".down", graph_[from].extent);
    Values best;
    Runs runs{from};
    for (int end = radius_ + 1; end > 0;) {
      runs = lengthened(runs, reaches[end - 1]);
      int begin = end - 1;
      while (begin > 0 && reaches[begin - 1] <= 2 * runs.reach) --begin;
      best = better(best, disk_rows(stage, runs, begin, {&reaches[begin], &reaches[end - 1] + 1}));
      end = begin;
    }
    return stage.finish(best);
  }

  // The rows that lie `first` or more above or below the middle one, one for each of `reaches`.
  Values disk_rows(StageBuilder& stage, const Runs& runs, int first,
                   std::span<const std::int32_t> reaches) const {
    const Value x = stage.x() + runs.margin;
    const Value y = stage.y();
    std::vector<std::int32_t> shifts;
    for (const std::int32_t reach : reaches) shifts.push_back(reach - runs.reach);
    const auto pair_of_rows = [&](Value index, Value shift) {
      const std::array columns{x - shift, x + shift};
      const std::array rows{y - index - first, y + index + first};
      return joined(reduction_, 4, [&](int k) {
        return stage.pixel(runs.stage, columns[k % 2], rows[k / 2], border_);
      });
    };
    const auto written = [&](int k) {
      return pair_of_rows(stage.integer(k), stage.integer(shifts[k]));
    };
    const int count = static_cast<int>(shifts.size());
    if (count == 1) return written(0);
    const auto table = ir::Table::of(shifts);
    Values best = stage.repeat(count - 1, false, written(count - 1), [&](Value k, Values state) {
      // The limit tells the planner how far the reads go.
      const Value shift = min(stage.table(table, k), shifts.front());
      return better(std::move(state), pair_of_rows(k, shift));
    });
    // A loop hides the bounds of its results.
    for (const ir::Channel& channel : graph_[runs.stage].channels) {
      if (channel.type != ir::Type::i32) continue;
      Value& sample = best[channel.index];
      sample = clamp(sample, std::min(channel.bounds.low, 0.0), channel.bounds.high);
    }
    return best;
  }

  graph::Graph& graph_;
  std::string name_;
  Reduction reduction_;
  Shape shape_;
  int size_;
  int radius_;
  ir::Border border_;
};

template <Reduction... Steps>
Picture in_turn(const Context& context, const Picture& input, const Arguments& arguments) {
  StageId stage = input.stage();
  for (const Reduction step : {Steps...})
    stage = Morphology(context.graph, step, arguments).apply(stage);
  return {input.layout, {stage}};
}

}  // namespace

std::vector<Filter> morphology_filters() {
  using enum Reduction;
  const std::vector<Parameter> parameters{{.name = "size",
                                           .kind = Kind::integer,
                                           .help = "The shape's width, which is odd.",
                                           .low = 1,
                                           .high = largest_size,
                                           .check = check_odd},
                                          {.name = "shape",
                                           .kind = Kind::choice,
                                           .help = "Which neighbours count.",
                                           .fallback = "square",
                                           .choices = {"square", "disk", "cross"}},
                                          border_parameter()};
  return {
      {.name = "erode",
       .summary = "Takes the least sample under a shape around each pixel, channel by channel.",
       .parameters = parameters,
       .example = "erode(5, disk)",
       .apply = in_turn<least>,
       .on_yuv = yuv::rank},
      {.name = "dilate",
       .summary = "Takes the greatest sample under a shape around each pixel, channel by channel.",
       .parameters = parameters,
       .example = "dilate(3)",
       .apply = in_turn<greatest>,
       .on_yuv = yuv::rank},
      {.name = "open",
       .summary = "Erodes and then dilates, which removes bright details smaller than the shape.",
       .parameters = parameters,
       .example = "open(3)",
       .apply = in_turn<least, greatest>,
       .on_yuv = yuv::rank},
      {.name = "close",
       .summary = "Dilates and then erodes, which removes dark details smaller than the shape.",
       .parameters = parameters,
       .example = "close(3)",
       .apply = in_turn<greatest, least>,
       .on_yuv = yuv::rank},
  };
}

}  // namespace gaso::filters

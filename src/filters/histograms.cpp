#include "filters/histograms.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

// For each colour channel, how far its samples reach below 0 and above 0, as a row of words. Such
// floats are in the order of their bits, which a Scatter can compare.
graph::StageId reaches_of(graph::Graph& graph, const graph::Picture& input) {
  constexpr Size block{8, 16};
  constexpr double furthest = 1e37;  // So that the span between two is finite.
  const int count = 2 * colours_of(input);
  const int rows = ceil_div(input.layout.height, block.height);

  graph::StageBuilder down(graph, "range.down", {input.layout.width, rows});
  ir::Values reaches(count, down.real(0));
  for (int k = 0; k < block.height; ++k) {
    const ir::Values pixel =
        down.pixel(input.stage(), down.x(), down.y() * block.height + k, ir::Border::clamp);
    for (int i = 0; i < count; ++i) {
      const ir::Value sample = select(abs(pixel[i / 2]) < furthest, pixel[i / 2], 0);
      reaches[i] = max(reaches[i], i % 2 == 0 ? -sample : sample);
    }
  }
  const graph::StageId columns = down.finish(reaches);

  const Size size{ceil_div(input.layout.width, block.width), rows * count};
  graph::StageBuilder across(graph, "range.across", size);
  const ir::Value place = floor_mod(across.y(), count);
  ir::Value reach = across.real(0);
  for (int k = 0; k < block.width; ++k) {
    const ir::Values pixel = across.pixel(columns, across.x() * block.width + k,
                                          floor_div(across.y(), count), ir::Border::clamp);
    for (int i = 0; i < count; ++i) reach = select(equal(place, i), max(reach, pixel[i]), reach);
  }
  const ir::Value word = bitcast(ir::Type::i32, abs(reach));
  const graph::StageId entries =
      across.finish(ir::Values{place, across.integer(0), word & 0xFFFF, (word >> 16) & 0xFFFF});
  const Layout layout{
      size.width, size.height, {Channels::rgba, SampleType::u16}, input.layout.frames};
  return graph
      .add_task("range", tasks::Scatter{tasks::Scatter::Rule::max, {count, 1}},
                {{layout, {entries}}})
      .stage();
}

}  // namespace

graph::Picture within_levels(graph::Graph& graph, const graph::Picture& input) {
  if (!is_float(input.layout.format.type)) return input;
  const graph::StageId reaches = reaches_of(graph, input);
  graph::StageBuilder stage(graph, "within_levels", size_of(input));
  const auto reach = [&](int index) {
    const ir::Values halves =
        stage.pixel(reaches, stage.integer(index), stage.integer(0), ir::Border::inside);
    return bitcast(ir::Type::f32, halves[0] | halves[1] << 16);
  };
  ir::Values pixel = stage.pixel(input.stage());
  for (int c = 0; c < colours_of(input); ++c) {
    pixel[c] = (pixel[c] + reach(2 * c)) / (reach(2 * c) + max(reach(2 * c + 1), 1));
  }
  return {input.layout, {stage.finish(pixel)}};
}

graph::Picture binned(graph::Graph& graph, const graph::Picture& input, int channels,
                      const graph::Extent& size,
                      const std::function<ir::Value(ir::Value sample)>& bin) {
  const Format& format = input.layout.format;
  const bool same_size = size == graph.extent_of(input);
  graph::StageBuilder stage(graph, "bins", size);
  const ir::Value x = stage.x();
  ir::Values samples = stage.pixel(input.stage(), x, stage.y(),
                                   same_size ? ir::Border::inside : ir::Border::reflect101);
  samples.resize(channels);
  ir::Values bins(channels);
  std::ranges::transform(samples, bins.begin(), bin);

  const bool unchanged = same_size && bins[0].same_as(samples[0]);
  const bool in_planes = format.plane_count() == format.channel_count();
  if (unchanged && (format.type == SampleType::u8 || in_planes)) return input;

  const auto fits_a_byte = [](ir::Value value) { return value.bounds().within(0, 255); };
  const bool bytes = std::ranges::all_of(bins, fits_a_byte);
  constexpr std::array by_count{Channels::gray, Channels::graya, Channels::rgb, Channels::rgba};
  const Format stored{by_count.at(channels - 1), bytes ? SampleType::u8 : SampleType::u16,
                      bytes ? Packing::interleaved : Packing::planar};
  return {{size.width.whole(), size.height.whole(), stored, input.layout.frames},
          {stage.finish(bins)}};
}

}  // namespace gaso::filters

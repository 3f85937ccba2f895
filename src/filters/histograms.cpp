#include "filters/histograms.hpp"

#include <algorithm>

#include "filters/pictures.hpp"

namespace gaso::filters {

graph::Picture binned(graph::Graph& graph, const graph::Picture& input, int channels, Size size,
                      const std::function<ir::Value(ir::Value sample)>& bin) {
  const Format& format = input.layout.format;
  const bool same_size = size == size_of(input);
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
  return {{size.width, size.height, stored, input.layout.frames}, {stage.finish(bins)}};
}

}  // namespace gaso::filters

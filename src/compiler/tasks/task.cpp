#include "tasks/task.hpp"

#include <array>

#include "base/error.hpp"
#include "tasks/network/runner.hpp"

namespace gaso::tasks {
namespace {

struct ResultLayout {
  const Layout& source;
  int channels;

  Layout gray(int width, int height, SampleType type) const {
    return {width, height, {Channels::gray, type}, source.frames};
  }

  Layout operator()(const Count& count) const {
    return gray(count.bins * count.tiles.width, channels * count.tiles.height, SampleType::u64);
  }
  Layout operator()(const Curve& curve) const {
    return gray(curve.rule == Curve::Rule::otsu ? source.width / curve.bins : source.width,
                source.height, curve.top <= 255 ? SampleType::u8 : SampleType::u16);
  }
  Layout operator()(Stats /*stats*/) const { return gray(4, channels, SampleType::f64); }
  Layout operator()(Integral /*integral*/) const {
    Layout result{source.width, source.height, source.format, source.frames};
    result.format.type = is_float(source.format.type) ? SampleType::f64 : SampleType::u64;
    return result;
  }
  Layout operator()(Hysteresis /*hysteresis*/) const {
    return gray(source.width, source.height, SampleType::u8);
  }
  Layout operator()(const Scatter& scatter) const {
    const auto [width, height] = scatter.places;
    return {width, height, {Channels::graya, SampleType::u16}, source.frames};
  }
  Layout operator()(Median median) const {
    return {source.width - median.size + 1, source.height - median.size + 1, source.format,
            source.frames};
  }
  Layout operator()(const Network& network) const {
    return result_layout(*network.steps, source.frames);
  }
};

struct Steps {
  using enum Step;
  using List = std::vector<Step>;

  List operator()(const Count& /*count*/) const { return {clear, count}; }
  List operator()(const Curve& /*curve*/) const { return {curve}; }
  List operator()(Stats /*stats*/) const { return {sum_pieces, combine}; }
  List operator()(Integral /*integral*/) const {
    return {tile_edges, scan_across, scan_down, fill_tiles};
  }
  List operator()(Hysteresis /*hysteresis*/) const { return {flood, join, paint}; }
  List operator()(const Scatter& /*scatter*/) const { return {clear, scatter}; }
  List operator()(Median /*median*/) const { return {slide}; }
  List operator()(const Network& /*network*/) const { return {layers}; }
};

}  // namespace

Network::Network(network::Network given)
    : steps(std::make_shared<const network::Network>(std::move(given))) {
  verify(*steps);
  on_host = std::make_shared<const HostNetwork>(steps);
}

Task::Task(const Operation& what, std::span<const Layout> sources) : operation(what) {
  const bool keeps_planes = std::holds_alternative<Integral>(what);
  ensure(sources.size() == 1 || !keeps_planes, "an integral has several sources");
  int channels = 0;
  for (const Layout& source : sources) {
    for (int plane = 0; plane < source.format.plane_count(); ++plane) {
      parts.push_back({channel_size(source, plane), source.format.type,
                       place_of(source.format, plane).step, channels, keeps_planes ? plane : 0});
      channels += parts.back().channels;
    }
  }
  result = std::visit(ResultLayout{sources.front(), channels}, what);
}

std::vector<Launch> gpu_passes(const Task& task) {
  std::vector<Launch> passes;
  for (int part = 0; part < (task.network() != nullptr ? 1 : std::ssize(task.parts)); ++part) {
    for (const Step step : std::visit(Steps{}, task.operation)) passes.push_back({part, step});
  }
  return passes;
}

std::string_view name_of(Step step) {
  constexpr std::array names{"clear the counts", "count",
                             "make the tables",  "sum pieces",
                             "combine pieces",   "sum the edges of tiles",
                             "scan across",      "scan down",
                             "fill the tiles",   "flood tiles",
                             "join tiles",       "paint",
                             "scatter",          "slide histograms",
                             "run a network"};
  return names.at(static_cast<std::size_t>(step));
}

}  // namespace gaso::tasks

#include "filters/mpv/scaler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "filters/resampling_pass.hpp"

namespace gaso::filters::mpv {
namespace {

using shader::Texture;
using shader::mpv::Area;
using shader::mpv::Plane;

// One axis. The coordinate p of the result lies at `start + step * p` in the source.
struct Mapping {
  int inputs = 0;
  int outputs = 0;
  double start = 0;
  double step = 1;

  bool is_identity() const {
    return inputs == outputs && std::abs(start) + std::abs(step - 1) * outputs < 1e-4;
  }
};

Resampling plan_for(const Mapping& mapping) {
  const auto [inputs, outputs, start, step] = mapping;
  const double lobe = std::clamp(step, 1.0, 1.0 * inputs);
  const auto window = static_cast<int>(std::ceil(4 * lobe));
  Resampling plan{std::min(window, inputs)};
  plan.weights.resize(static_cast<std::size_t>(plan.taps) * outputs);
  for (int p = 0; p < outputs; ++p) {
    const double centre = std::clamp(start + step * (p + 0.5) - 0.5, -2 * lobe, inputs + 2 * lobe);
    const int begin = static_cast<int>(std::floor(centre - 2 * lobe)) + 1;
    const int first = plan.first.emplace_back(std::clamp(begin, 0, inputs - plan.taps));
    std::vector<double> weights(plan.taps);
    for (int i = begin; i < begin + window; ++i) {
      weights[std::clamp(i, 0, inputs - 1) - first] += catmull_rom((i - centre) / lobe);
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      plan.weights[k * outputs + p] = static_cast<float>(weights[k] / total);
    }
  }
  return plan;
}

}  // namespace

Plane scaled(graph::Graph& graph, const Plane& plane, int channels, Size size, const Area& area) {
  const Size from = plane.texture.size;
  const auto along = [&](int axis, int inputs, int outputs) {
    const double step = plane.area.size[axis] / area.size[axis];
    return Mapping{inputs, outputs, plane.area.corner[axis] - step * area.corner[axis], step};
  };
  const Mapping across = along(0, from.width, size.width);
  const Mapping down = along(1, from.height, size.height);
  Blend recipe{.name = "scale"};
  if (!down.is_identity()) {
    recipe.passes.push_back(resampling_pass("scale.y", 1, from.height, {from.width, size.height},
                                            plan_for(down), Samples::floats, graph.is_general()));
  }
  if (!across.is_identity()) {
    recipe.passes.push_back(resampling_pass("scale.x", 0, from.width, size, plan_for(across),
                                            Samples::floats, graph.is_general()));
  }
  if (recipe.passes.empty()) {
    Texture texture = plane.texture;
    std::fill(texture.rgba.begin() + channels, texture.rgba.end(), std::nullopt);
    for (int i = channels; i < 4; ++i) texture.fill[i] = Texture().fill[i];
    return {texture, area};
  }

  ir::Builder builder;
  ir::Values texel = shader::texel_of(builder, plane.texture);
  texel.resize(channels);
  const graph::StageId source = graph.size();
  Texture texture = shader::add_texture(graph, "scale.in", from, texel);
  texture.size = size;
  if (graph.size() == source) return {texture, area};
  const Format format = shader::format_with(graph[source].channels.size(), SampleType::f32);
  const graph::StageId result =
      blend(graph, {{from.width, from.height, format}, {source}}, recipe).stage();
  for (std::optional<ir::Channel>& channel : texture.rgba) {
    if (channel) channel = graph[result].channels[channel->index];
  }
  return {texture, area};
}

}  // namespace gaso::filters::mpv

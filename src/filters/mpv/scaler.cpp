#include "filters/mpv/scaler.hpp"

#include <algorithm>
#include <cmath>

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

Stretch stretch_of(const Mapping& mapping) {
  const auto resampling = [mapping](int from, int to) {
    Resampling plan{.from = from, .to = to, .start = mapping.start, .stride = mapping.step};
    plan.taps = std::min(static_cast<int>(std::ceil(4 * plan.strided_lobe())), from);
    return plan;
  };
  return {{1.0 * mapping.inputs}, {1.0 * mapping.outputs}, resampling};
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
    recipe.passes.push_back(resampling_pass(graph, "scale.y", 1, {from.width, size.height},
                                            stretch_of(down), Samples::floats));
  }
  if (!across.is_identity()) {
    recipe.passes.push_back(
        resampling_pass(graph, "scale.x", 0, size, stretch_of(across), Samples::floats));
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

#include "shader/texture.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/levels.hpp"

namespace gaso::shader {
namespace {

// For each channel of a format, which of red, green, blue and alpha it holds.
std::vector<int> components_of(const Format& format) {
  ensure(!format.is_yuv(), "a shader is given gray or RGB");
  std::vector<int> components{0, 1, 2};
  if (format.channel_count() < 3) components = {0};
  if (format.channels == Channels::bgr || format.channels == Channels::bgra) components = {2, 1, 0};
  if (format.has_alpha()) components.push_back(3);
  return components;
}

}  // namespace

Texture texture_of(graph::Graph& graph, const graph::Picture& picture) {
  const Format& format = picture.layout.format;
  const graph::StageId levels =
      is_float(format.type) ? picture.stage() : graph.add_levels(picture.stage(), format.type);
  Texture texture{{picture.layout.width, picture.layout.height}};
  for (int channel = 0; const int component : components_of(format)) {
    texture.rgba[component] = graph[levels].channels[channel++];
  }
  if (!texture.rgba[1]) texture.rgba[1] = texture.rgba[2] = texture.rgba[0];
  return texture;
}

Texture texture_in(const graph::Graph& graph, graph::StageId stage) {
  Texture texture{graph[stage].size};
  std::ranges::copy(graph[stage].channels, texture.rgba.begin());
  return texture;
}

ir::Values texel_of(ir::Builder& builder, const Texture& texture) {
  const ir::Value x = builder.x();
  const ir::Value y = builder.y();
  ir::Values texel;
  for (std::size_t i = 0; i < texture.rgba.size(); ++i) {
    const auto& channel = texture.rgba[i];
    texel.push_back(channel ? builder.load(*channel, x, y, ir::Border::inside)
                            : builder.constant(texture.type(), texture.fill[i]));
  }
  return texel;
}

ir::Values samples_of(const ir::Values& rgba, const Format& format) {
  ir::Values samples;
  for (const int component : components_of(format)) {
    samples.push_back(graph::from_level(rgba[component], format.type));
  }
  return samples;
}

std::vector<std::optional<ir::Channel>> add_channels(graph::Graph& graph, std::string name,
                                                     Size size, const ir::Values& values) {
  ir::Values distinct;
  const auto place_of = [&](ir::Value value) {
    return std::ranges::find(distinct, value.id, &ir::Value::id) - distinct.begin();
  };
  for (const ir::Value value : values) {
    if (!value.constant() && place_of(value) == std::ssize(distinct)) distinct.push_back(value);
  }
  std::vector<std::optional<ir::Channel>> channels(values.size());
  if (distinct.empty()) return channels;
  const graph::StageId stage =
      graph.add_shader_stage(std::move(name), size, distinct[0].builder->finish(distinct));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i].constant()) channels[i] = graph[stage].channels[place_of(values[i])];
  }
  return channels;
}

Texture add_texture(graph::Graph& graph, std::string name, Size size, const ir::Values& levels) {
  Texture texture{size};
  std::ranges::copy(add_channels(graph, std::move(name), size, levels), texture.rgba.begin());
  for (std::size_t i = 0; i < levels.size(); ++i) {
    texture.fill[i] = static_cast<float>(levels[i].constant().value_or(0));
  }
  return texture;
}

Texture add_half_texture(graph::Graph& graph, std::string name, Size size, ir::Values levels) {
  std::ranges::transform(levels, levels.begin(), ir::round_to_half);
  const graph::StageId first = graph.size();
  const Texture texture = add_texture(graph, std::move(name), size, levels);
  if (const graph::StageId stage = graph.size() - 1; stage >= first) {
    const Format format = format_with(graph[stage].channels.size(), SampleType::f16);
    graph.end_filter({{size.width, size.height, format}, {stage}});
  }
  return texture;
}

Format format_with(std::size_t channels, SampleType type) {
  constexpr std::array kinds{Channels::gray, Channels::graya, Channels::rgb, Channels::rgba};
  return {kinds.at(channels - 1), type};
}

}  // namespace gaso::shader

// The images that shaders sample, and the stages that hold them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace gaso::shader {

struct Texture {
  Size size;
  // What red, green, blue and alpha read: levels in a stage, or else the constant in `fill`.
  std::array<std::optional<ir::Channel>, 4> rgba;
  std::array<float, 4> fill{0, 0, 0, 1};

  int dimensions = 2;
  int depth = 1;  // Slices of `size`, one below another in the stage.
  bool nearest = false;
  ir::Border border = ir::Border::clamp;
  bool fetches_zero_outside = false;
  bool upside_down = false;  // Coordinates start at the last row.

  // A texture of integers is never blended.
  ir::Type type() const { return rgba[0] ? rgba[0]->type : ir::Type::f32; }
};

// The picture is gray or RGB.
Texture texture_of(graph::Graph& graph, const graph::Picture& picture);
// The stage holds levels, and its channels become red, green and so on.
Texture texture_in(const graph::Graph& graph, graph::StageId stage);

// Red, green, blue and alpha at the builder's own pixel.
ir::Values texel_of(ir::Builder& builder, const Texture& texture);
// The samples of a gray or RGB format for that colour.
ir::Values samples_of(const ir::Values& rgba, const Format& format);

// Adds one stage for the distinct values that are not constants, if there are any, and gives the
// channel of each of those.
std::vector<std::optional<ir::Channel>> add_channels(graph::Graph& graph, std::string name,
                                                     Size size, const ir::Values& values);

// A texture of up to four levels, which one builder computes for each pixel.
Texture add_texture(graph::Graph& graph, std::string name, Size size, const ir::Values& levels);
// The same, rounded to halves. Like a filter's result, it is in memory if nothing is fused.
Texture add_half_texture(graph::Graph& graph, std::string name, Size size, ir::Values levels);

// Gray, gray with alpha, RGB or RGBA.
Format format_with(std::size_t channels, SampleType type);

}  // namespace gaso::shader

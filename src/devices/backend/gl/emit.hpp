// Kernels as GLSL ES.
#pragma once

#include "backend/gl/plan.hpp"

namespace gaso::gl {

inline constexpr Size work_group{16, 8};

// A fragment or compute shader that writes some planes of a kernel's result. Its uniforms are:
//
//   place     the first column and row of the tile that it writes, and the tile's number
//   extent    that tile's width and height, and the tiles in a plane
//   numbers   the kernel's uniforms, and then where each of its tables starts
//   imageN    buffer N, or the tables if N is the result; shapeN says how it is tiled
struct Source {
  std::string text;
  bool computes = false;
  int first_plane = 0;
  int planes = 1;
  // Its loops might be cut short. If one is, it writes 0 as the depth, or 1 to storage buffer 0.
  bool watched = false;
};

// One, unless the result has more planes than a fragment shader can write. Not for tasks.
std::vector<Source> sources_of(const lower::Kernel& kernel, const Features& features);
// The image that holds a kernel's tables.
TextureShape shape_of_tables(std::int64_t entries);

std::string vertex_shader(int version);
// Every shader of the plan, for people to read.
std::string emit_glsl(const lower::Plan& plan, const Features& features);

}  // namespace gaso::gl

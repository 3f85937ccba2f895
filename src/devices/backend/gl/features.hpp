#pragma once

namespace gaso::gl {

// What shaders and textures are made for. The defaults stand for a driver that is not there.
struct Features {
  int version = 320;         // Of GLSL ES: 300, 310 or 320.
  bool fuses = true;         // Whether fma() rounds only once.
  bool computes = false;     // Whether compute shaders take the place of triangles.
  int largest_side = 16384;  // Of a texture. A larger image is cut into tiles.
};

// Every OpenGL ES 3 driver allows these.
inline constexpr int most_samplers = 16;
inline constexpr int most_targets = 4;

}  // namespace gaso::gl

// The world is right-handed with y up. Pixels count from the top left corner, so the centre of the
// first is at (0.5, 0.5). Angles are in radians.
#pragma once

#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <limits>

namespace gaso::scene {

// Red, green and blue from 0 to 1 as a picture's file has them, in sRGB; then straight alpha.
using Color = glm::vec4;

// In pixels.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool empty() const { return width <= 0 || height <= 0; }
  float aspect() const { return static_cast<float>(width) / static_cast<float>(height); }
  bool operator==(const Rect&) const = default;
};

// Aligned with the axes. It starts out empty.
struct Box {
  glm::vec3 low{std::numeric_limits<float>::infinity()};
  glm::vec3 high{-std::numeric_limits<float>::infinity()};

  bool empty() const { return !(low.x <= high.x); }
  glm::vec3 center() const { return 0.5F * low + 0.5F * high; }
  // Passes over a point that is not finite.
  void include(glm::vec3 point);
  void include(const Box& other, const glm::mat4& transform);
};

}  // namespace gaso::scene

#pragma once

#include <numbers>
#include <variant>

#include "gaso/scene/geometry.hpp"

namespace gaso::scene {

// Both say what is seen from top to bottom. The width follows from the viewport's shape.
struct Perspective {
  float angle = std::numbers::pi_v<float> / 4;
};
struct Orthographic {
  float height = 2;
};

// Its functions throw UsageError if it can see nothing, as when it stands on its target.
struct Camera {
  glm::vec3 position{0, 0, 5};
  glm::vec3 target{0};
  glm::vec3 up{0, 1, 0};
  std::variant<Perspective, Orthographic> lens;
  float nearest = 0.1F;
  float farthest = 1000;

  glm::mat4 view() const;
  glm::mat4 projection(float aspect) const;

  // The pixel of the canvas, and a depth from 0 at `nearest` to 1 at `farthest` as
  // Canvas::read_depth has it. A point behind the camera has a depth outside that range.
  glm::vec3 project(glm::vec3 point, Rect viewport) const;
  glm::vec3 unproject(glm::vec3 pixel_and_depth, Rect viewport) const;

  // Keeps its direction, and moves so that the box is in view however it is turned about its
  // centre.
  void frame(const Box& box, float aspect);
  // Moves around the target to these angles: `yaw` from +z towards +x, and `pitch` upwards.
  void orbit(float yaw, float pitch);
};

}  // namespace gaso::scene

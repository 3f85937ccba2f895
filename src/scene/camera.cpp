#include "gaso/scene/camera.hpp"

#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "base/error.hpp"

namespace gaso::scene {
namespace {

// In doubles, since the inverse of a projection loses many digits.
glm::dmat4 world_to_pixels(const Camera& camera, Rect viewport) {
  if (viewport.empty()) fail<UsageError>("the viewport has no pixels");
  const glm::dvec3 half(0.5 * viewport.width, 0.5 * viewport.height, 0.5);
  const glm::dmat4 centred =
      glm::translate(glm::dmat4(1), glm::dvec3(viewport.x, viewport.y, 0) + half);
  return glm::scale(centred, half * glm::dvec3(1, -1, 1)) *
         glm::dmat4(camera.projection(viewport.aspect())) * glm::dmat4(camera.view());
}

glm::vec3 transformed(const glm::dmat4& matrix, glm::vec3 point) {
  const glm::dvec4 result = matrix * glm::dvec4(point, 1);
  return glm::dvec3(result) / result.w;
}

glm::dvec3 backwards(const Camera& camera) {
  const glm::dvec3 away = glm::dvec3(camera.position) - glm::dvec3(camera.target);
  const double distance = glm::length(away);
  if (!(distance > 0) || !std::isfinite(distance)) {
    fail<UsageError>(
        "the camera has no direction; its position and target must be finite and apart");
  }
  return away / distance;
}

}  // namespace

glm::mat4 Camera::view() const {
  const glm::dvec3 back = backwards(*this);
  glm::dvec3 upwards = up;
  // Looking straight along `up` leaves it open which way is up on the screen.
  if (!(glm::length(glm::cross(back, upwards)) > 1e-6 * glm::length(upwards))) {
    upwards = std::abs(back.y) > 0.5 ? glm::dvec3(0, 0, -back.y) : glm::dvec3(0, 1, 0);
  }
  return glm::lookAt(glm::dvec3(position), glm::dvec3(target), upwards);
}

glm::mat4 Camera::projection(float aspect) const {
  if (!(aspect > 0) || !(farthest > nearest) || !std::isfinite(farthest - nearest)) {
    fail<UsageError>("the camera sees nothing from {} to {} at an aspect of {}", nearest, farthest,
                     aspect);
  }
  if (const auto* flat = std::get_if<Orthographic>(&lens)) {
    if (!(flat->height > 0))
      fail<UsageError>("the camera's height must be above 0, not {}", flat->height);
    const float top = flat->height / 2;
    return glm::ortho(-top * aspect, top * aspect, -top, top, nearest, farthest);
  }
  const float angle = std::get<Perspective>(lens).angle;
  if (!(angle > 0 && angle < std::numbers::pi_v<float>)) {
    fail<UsageError>("the camera's angle is in radians, between 0 and pi, and cannot be {}", angle);
  }
  if (!(nearest > 0))
    fail<UsageError>("in perspective, `nearest` must be above 0, not {}", nearest);
  return glm::perspective<double>(angle, aspect, nearest, farthest);
}

glm::vec3 Camera::project(glm::vec3 point, Rect viewport) const {
  return transformed(world_to_pixels(*this, viewport), point);
}

glm::vec3 Camera::unproject(glm::vec3 pixel_and_depth, Rect viewport) const {
  return transformed(glm::inverse(world_to_pixels(*this, viewport)), pixel_and_depth);
}

void Camera::frame(const Box& box, float aspect) {
  if (box.empty()) fail<UsageError>("the camera cannot frame an empty box");
  const glm::dvec3 back = backwards(*this);
  double radius = glm::distance(glm::dvec3(box.low), glm::dvec3(box.high)) / 2;
  if (radius == 0) radius = 1;
  const double narrowing = std::min(aspect, 1.0F);
  double distance = 2 * radius;
  if (auto* flat = std::get_if<Orthographic>(&lens)) {
    flat->height = 2 * radius / narrowing;
  } else {
    distance =
        radius / std::sin(std::atan(narrowing * std::tan(std::get<Perspective>(lens).angle / 2)));
  }
  target = box.center();
  position = glm::dvec3(target) + distance * back;
  nearest = (distance - radius) / 2;
  farthest = distance + 2 * radius;
}

void Camera::orbit(float yaw, float pitch) {
  const glm::dvec3 back(std::sin(yaw) * std::cos(pitch), std::sin(pitch),
                        std::cos(yaw) * std::cos(pitch));
  position = glm::dvec3(target) + glm::distance(glm::dvec3(position), glm::dvec3(target)) * back;
}

}  // namespace gaso::scene

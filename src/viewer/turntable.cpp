#include "viewer/turntable.hpp"

#include <cmath>

#include "pictures/picture.hpp"

namespace gaso::viewer {
namespace {

constexpr float angle = 0.55F;

// How far away a camera at this pitch sees all of the cylinder that the box sweeps as it turns.
float fitting_distance(const scene::Box& box, float pitch, float aspect) {
  constexpr int points = 64;
  const float slope = 0.94F * std::tan(angle / 2);  // Leaves a margin.
  const float radius = std::hypot(box.high.x, box.high.z);
  float distance = 1.2F;
  for (int i = 0; i < points; ++i) {
    const float around = glm::two_pi<float>() * i / points;
    for (const float y : {box.low.y, box.high.y}) {
      const glm::vec3 seen = glm::angleAxis(pitch, glm::vec3(1, 0, 0)) *
                             glm::vec3(radius * std::sin(around), y, radius * std::cos(around));
      distance = std::max(distance,
                          seen.z + std::max(std::abs(seen.x) / aspect, std::abs(seen.y)) / slope);
    }
  }
  return distance;
}

}  // namespace

Turntable::Turntable(const scene::Graphics& graphics, const std::filesystem::path& file)
    : graphics_(graphics), model_(graphics, file), tree_(model_.instance()) {
  const scene::Box box = tree_->bounds();
  const double diagonal = glm::distance(glm::dvec3(box.low), glm::dvec3(box.high));
  tree_->scale = glm::vec3(diagonal > 0 ? 2 / diagonal : 1);
  tree_->translation = -box.center() * tree_->scale;
  box_ = {box.low * tree_->scale + tree_->translation,
          box.high * tree_->scale + tree_->translation};
}

Image Turntable::shoot(glm::ivec2 size, const Pose& pose, scene::Color background) {
  if (!canvas_ || canvas_->size() != size) canvas_.emplace(graphics_, size);
  const float distance =
      pose.distance * fitting_distance(box_, pose.pitch, canvas_->area().aspect());
  scene::Camera camera{.position = {0, 0, distance},
                       .up = glm::angleAxis(pose.yaw, glm::vec3(0, 1, 0)) *
                             glm::vec3(0, std::cos(pose.pitch), -std::sin(pose.pitch)),
                       .lens = scene::Perspective{angle},
                       .nearest = std::max(distance - 1.1F, distance / 100),
                       .farthest = distance + 1.1F};
  camera.orbit(pose.yaw, pose.pitch);
  const glm::vec3 moved = glm::transpose(glm::mat3(camera.view())) *
                          glm::vec3(-2 * distance * std::tan(angle / 2) * pose.shift, 0);
  camera.position += moved;
  camera.target += moved;

  canvas_->clear(background);
  canvas_->draw(*tree_, camera);
  Image image = canvas_->read();
  return background.a < 1 ? std::move(image) : pictures::convert_picture(image, {Channels::rgb});
}

}  // namespace gaso::viewer

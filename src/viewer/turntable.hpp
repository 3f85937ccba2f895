// Pictures of a model from any side.
#pragma once

#include <filesystem>
#include <optional>

#include "gaso/scene/canvas.hpp"
#include "gaso/scene/model.hpp"

namespace gaso::viewer {

inline constexpr scene::Color backdrop{0.16F, 0.17F, 0.2F, 1};

struct Pose {
  float yaw = 0.52F;
  float pitch = 0.35F;
  float distance = 1;  // At 1 the model just fits at any yaw.
  glm::vec2 shift{0};  // Of the model, to the right and up, in heights of the picture.

  bool operator==(const Pose&) const = default;
};

class Turntable {
 public:
  Turntable(const scene::Graphics& graphics, const std::filesystem::path& file);

  const std::vector<std::string>& notes() const { return model_.notes(); }
  // It is rgb8 unless the background is clear.
  Image shoot(glm::ivec2 size, const Pose& pose, scene::Color background = backdrop);

 private:
  scene::Graphics graphics_;
  scene::Model model_;
  std::unique_ptr<scene::Node> tree_;
  scene::Box box_;  // Centred, and with a diagonal of 2.
  std::optional<scene::Canvas> canvas_;
};

}  // namespace gaso::viewer

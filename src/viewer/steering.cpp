#include "viewer/steering.hpp"

#include <algorithm>
#include <cmath>

#include "viewer/theme.hpp"

namespace gaso::viewer {

using scene::Button;
using scene::MouseButton;

bool was_pressed(const scene::Input& input, Button button) {
  return std::ranges::any_of(input.controllers,
                             [&](const auto& pad) { return pad.pressed(button); });
}

void Steering::update(const scene::Input& input, float seconds, bool mouse_is_free, Stage& stage,
                      Pose* pose) {
  const scene::Mouse& mouse = input.mouse;
  const scene::Rect area = stage.area();
  const bool is_over = mouse_is_free && contains(area, mouse.position);
  // Until the update after a press, movement may be the pointer's way there.
  glm::vec2 main = drag_ == Drag::main ? mouse.movement : glm::vec2(0);
  glm::vec2 shift = drag_ == Drag::shift ? mouse.movement : glm::vec2(0);
  if (drag_ == Drag::line) stage.split = (mouse.position.x - area.x) / area.width;
  if (is_over && mouse.pressed(MouseButton::left))
    drag_ = stage.is_at_line(mouse.position) ? Drag::line : Drag::main;
  if (is_over && (mouse.pressed(MouseButton::right) || mouse.pressed(MouseButton::middle)))
    drag_ = Drag::shift;
  if (!mouse.down(MouseButton::left) && !mouse.down(MouseButton::middle) &&
      !mouse.down(MouseButton::right))
    drag_ = Drag::none;

  const glm::vec2 middle(area.x + area.width / 2, area.y + area.height / 2);
  float doublings = (is_over ? mouse.wheel / 4 : 0) + (was_typed(input, "+=") ? 0.5F : 0) -
                    (was_typed(input, "-") ? 0.5F : 0);
  for (const scene::Controller& pad : input.controllers) {
    const glm::vec2 speed = 400 * seconds * glm::vec2(1, -1);
    main += speed * pad.left_stick;
    shift += speed * pad.right_stick;
    doublings += 2 * seconds * (pad.right_trigger - pad.left_trigger);
    stage.split += seconds * ((pad.down(Button::right_shoulder) ? 0.5F : 0) -
                              (pad.down(Button::left_shoulder) ? 0.5F : 0));
  }
  stage.split = std::clamp(stage.split, 0.0F, 1.0F);
  if (was_typed(input, "sS") || was_pressed(input, Button::x)) stage.is_split = !stage.is_split;
  if (was_typed(input, "1")) stage.zoom_by(1 / stage.zoom(), middle);
  if (was_typed(input, "fF") || was_pressed(input, Button::y)) {
    stage.fit();
    if (pose != nullptr) *pose = {};
  }

  if (pose != nullptr) {
    constexpr float radians_per_pixel = 0.006F;
    pose->yaw -= radians_per_pixel * main.x;
    pose->pitch = std::clamp(pose->pitch + radians_per_pixel * main.y, -glm::half_pi<float>(),
                             glm::half_pi<float>());
    pose->shift += shift * glm::vec2(1, -1) / static_cast<float>(area.height);
    pose->distance = std::clamp(pose->distance * std::exp2(-doublings), 0.02F, 20.0F);
  } else {
    stage.pan(main + shift);
    if (doublings != 0)
      stage.zoom_by(std::exp2(doublings), mouse.wheel != 0 ? mouse.position : middle);
  }
}

}  // namespace gaso::viewer

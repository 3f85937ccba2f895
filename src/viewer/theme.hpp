#pragma once

#include "gaso/scene/sprite.hpp"

namespace gaso::viewer {

namespace theme {

inline constexpr scene::Color stage{0.07F, 0.075F, 0.085F, 1};
inline constexpr scene::Color panel{0.115F, 0.12F, 0.14F, 1};
inline constexpr scene::Color field{0.19F, 0.2F, 0.235F, 1};
inline constexpr scene::Color field_lit{0.25F, 0.265F, 0.31F, 1};
inline constexpr scene::Color filled{0.56F, 0.38F, 0.17F, 1};
inline constexpr scene::Color text{0.92F, 0.93F, 0.95F, 1};
inline constexpr scene::Color faint{0.58F, 0.61F, 0.67F, 1};
inline constexpr scene::Color accent{0.98F, 0.66F, 0.26F, 1};
inline constexpr scene::Color alarm{1, 0.4F, 0.36F, 1};

inline constexpr int panel_width = 300;
inline constexpr int bar_height = 30;
inline constexpr int transport_height = 40;

}  // namespace theme

inline scene::Sprite box(glm::vec2 corner, glm::vec2 size, scene::Color color) {
  return {.position = corner, .scale = size, .tint = color, .sampling = scene::Sampling::nearest};
}

inline bool contains(scene::Rect area, glm::vec2 point) {
  return point.x >= area.x && point.y >= area.y && point.x < area.x + area.width &&
         point.y < area.y + area.height;
}

}  // namespace gaso::viewer

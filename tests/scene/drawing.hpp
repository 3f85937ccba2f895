#pragma once

#include <ostream>

#include "gaso/scene.hpp"
#include "support/images.hpp"

namespace glm {

template <length_t Count, class T>
void PrintTo(const vec<Count, T>& vector, std::ostream* out) {
  for (length_t i = 0; i < Count; ++i) *out << (i == 0 ? "" : ", ") << vector[i];
}

}  // namespace glm

namespace gaso::scene {

using Pixel = glm::ivec4;

inline constexpr Color red(1, 0, 0, 1), green(0, 1, 0, 1), blue(0, 0, 1, 1), black(0, 0, 0, 1);

inline Pixel pixel_of(Color color) { return glm::round(255.0F * color); }

inline Pixel pixel_at(const ConstView& image, glm::ivec2 place) {
  Pixel pixel(255);
  for (int i = 0; i < image.layout.format.channel_count(); ++i)
    pixel[i] = read_sample(image, place.x, place.y, i);
  return pixel;
}

// Around the pixels that are unlike the top left one.
inline Rect marked_area(const ConstView& image) {
  Box box;
  const Pixel background = pixel_at(image, {0, 0});
  for (int y = 0; y < image.layout.height; ++y) {
    for (int x = 0; x < image.layout.width; ++x) {
      if (pixel_at(image, {x, y}) != background) box.include({x, y, 0});
    }
  }
  if (box.empty()) return {};
  const glm::ivec2 low(box.low), high(box.high);
  return {low.x, low.y, high.x - low.x + 1, high.y - low.y + 1};
}

inline void PrintTo(const Rect& area, std::ostream* out) {
  *out << area.width << 'x' << area.height << " at " << area.x << ", " << area.y;
}

MATCHER_P2(IsNear, expected, tolerance, "") {  // NOLINT(readability-identifier-naming)
  for (int i = 0; i < arg.length(); ++i) {
    if (!(std::abs(arg[i] - expected[i]) <= tolerance)) return false;
  }
  return true;
}

inline Material plain(Color color) {
  return {
      .color = color, .opacity = color.a < 1 ? Opacity::blended : Opacity::opaque, .lit = false};
}

class Drawing : public testing::Test {
 protected:
  Drawing() { canvas.clear(black); }

  Node& add_box(Node& parent, glm::vec3 place, glm::vec3 size, const Material& material) {
    Node& node = parent.add();
    node.translation = place;
    node.parts = {{Mesh::box(graphics, size), material}};
    return node;
  }
  Pixel at(glm::ivec2 place) { return pixel_at(canvas.read(), place); }
  // A unit is 10 pixels, and the origin is at (60, 40).
  static Camera flat() { return {.lens = Orthographic{8}}; }

  Graphics graphics;
  Canvas canvas{graphics, {120, 80}};
  Node world;
};

}  // namespace gaso::scene

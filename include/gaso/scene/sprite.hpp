#pragma once

#include <cstdint>
#include <optional>

#include "gaso/scene/texture.hpp"

namespace gaso::scene {

// How a sprite meets what is already there. All but `replace` are weighted by its alpha.
enum class Blend : std::uint8_t { over, add, multiply, replace };

enum class Sampling : std::uint8_t {
  linear,  // Takes nothing from outside the source rectangle, and no colour from clear pixels.
  nearest,
  mipmaps,  // For shrinking to under half. Neighbours in an atlas may show at the edge.
};

struct Sprite {
  Texture texture;
  glm::vec2 position{0};       // Where the origin goes, in pixels of the viewport.
  std::optional<Rect> source;  // All of the texture by default.
  glm::vec2 origin{0};         // In pixels from the source's top left corner.
  glm::vec2 scale{1};          // A negative one mirrors.
  float rotation = 0;          // Clockwise, about the origin.
  Color tint{1};
  Blend blend = Blend::over;
  Sampling sampling = Sampling::linear;
  float depth = 0;  // For SpriteOrder alone. Greater is further back.
};

// Neighbours in this order that have one texture, blend and sampling are one draw call.
// Sprites that tie stay as they were given.
enum class SpriteOrder : std::uint8_t { given, texture, back_to_front, front_to_back };

}  // namespace gaso::scene

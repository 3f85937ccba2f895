// A canvas holds premultiplied colour. Its first row is the top one, so every vertex shader turns
// clip space upside down.
#pragma once

#include "gaso/scene/canvas.hpp"
#include "scene/context.hpp"

namespace gaso::scene {

struct Canvas::State {
  State(const Graphics& owner, glm::ivec2 extent, int wanted_samples);

  // Sets all the state that drawing depends on: no blending, depth or culling. Gives the viewport.
  Rect begin(std::optional<Rect> viewport);
  // Averages the samples into `resolved`.
  void resolve();
  // Shows the canvas over black, in the window's own framebuffer.
  void present();

  Graphics graphics;
  glm::ivec2 size;
  int samples = 1;
  bool is_presented = false;  // As it is now.
  bool is_opaque = false;     // Known to be, in every pixel. No blending lowers alpha.
  Texture resolved;
  Texture straight;  // Made when it is first wanted.
  Object color;
  Object depth;
  Object target;
  Object resolve_target;
  Object sprite_array;
  Object sprite_buffer;
};

}  // namespace gaso::scene

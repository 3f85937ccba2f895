#pragma once

#include <algorithm>

#include "gaso/scene/sprite.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {

// Puts small images side by side in rows, and starts another texture when one is full.
class Atlas {
 public:
  Atlas(Graphics graphics, int side) : graphics_(std::move(graphics)), side_(side) {}

  Sprite add(const ConstView& image) {
    const glm::ivec2 size = size_of(image.layout);
    if (next_.x + size.x > page_.size().x) next_ = {0, row_end_};
    if (!page_ || next_.y + size.y > page_.size().y || size.x > page_.size().x) {
      page_ = Texture(graphics_, glm::ivec2(std::max({side_, size.x, size.y})));
      next_ = {};
      row_end_ = 0;
    }
    page_.write(image, next_);
    const Rect place{next_.x, next_.y, size.x, size.y};
    next_.x += size.x;
    row_end_ = std::max(row_end_, next_.y + size.y);
    return {.texture = page_, .source = place};
  }

 private:
  Graphics graphics_;
  int side_;
  Texture page_;
  glm::ivec2 next_{0};
  int row_end_ = 0;
};

}  // namespace gaso::scene

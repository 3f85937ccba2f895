#pragma once

#include "gaso/image.hpp"

namespace gaso::pictures {

// An orientation as steps from the stored picture to the upright one, in this order.
struct Turn {
  bool mirrors_x = false;
  bool mirrors_y = false;
  bool transposes = false;
};

Turn turn_of(int orientation);

// For interleaved samples. `orientation` is as in EXIF, from 1 to 8.
void copy_upright(const ConstView& stored, int orientation, const View& upright);
Image turn_upright(Image image, int orientation);

}  // namespace gaso::pictures

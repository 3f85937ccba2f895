#pragma once

#include "gaso/image.hpp"

namespace gaso::pictures {

// For interleaved samples. `orientation` is as in EXIF, from 1 to 8.
Image turn_upright(Image image, int orientation);

}  // namespace gaso::pictures

#pragma once

#include <string_view>

#include "gaso/image.hpp"

namespace gaso::media {

// The orientation, 1 to 8, in EXIF data that starts at its TIFF header. It is 1, upright, if the
// data has none or is damaged, as viewers take it.
int exif_orientation(std::string_view exif);
// For one interleaved picture.
Image turn_upright(Image image, int orientation);

}  // namespace gaso::media

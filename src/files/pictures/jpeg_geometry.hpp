// Where the stored pixels of a JPEG file go in a caller's memory, on any device.
#pragma once

#include <optional>

#include "image/layout.hpp"
#include "pictures/orientation.hpp"
#include "pictures/rows.hpp"

namespace gaso::pictures {

// The picture that decoding gives.
struct JpegShape {
  Size size;                          // After it is turned.
  Channels channels = Channels::rgb;  // Or gray.
  int orientation = 1;                // As in EXIF: the turn that decoding makes.

  Layout layout() const {
    return {.width = size.width, .height = size.height, .format = {channels}};
  }
};

struct JpegTarget {
  // Of the whole picture's size, and rgb8; for a gray file, gray8 will do too.
  View view;
  // The pixels that are needed, within `view`, if those are not all.
  std::optional<Rectangle> wanted;
};

// The stored pixels that the target wants. Throws UsageError unless it suits the picture, and is in
// the memory of `device`.
Rectangle stored_part(const JpegShape& shape, const JpegTarget& target, Device device);
// Where those stored pixels lie once they are turned.
Rectangle upright_part(const JpegShape& shape, const Rectangle& stored);

}  // namespace gaso::pictures

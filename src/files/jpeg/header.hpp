#pragma once

#include <optional>
#include <string_view>

#include "jpeg/kernels/records.hpp"
#include "pictures/jpeg_geometry.hpp"

namespace gaso::jpeg {

using pictures::Rectangle;
using Target = pictures::JpegTarget;

// The one scan of a file that the kernels can decode.
struct Scan {
  Frame frame;
  std::size_t offset = 0;  // Of its data in the file.
  int most_bytes = 0;      // From there to the file's end.
};

struct Header : pictures::JpegShape {
  // There is one for nearly all sequential Huffman files of 8 bits, gray or YCbCr, whose chroma is
  // whole or halved along each axis.
  std::optional<Scan> scan;

  bool suits_gpu() const { return scan.has_value(); }
};

// Throws what `load` would for a header that is damaged, without the file's name. Without
// `upright`, EXIF orientation is ignored. `shrink` is as for decode_jpeg. Threads may call it at
// once.
Header read_header(std::string_view file, bool upright = true, int shrink = 1);

}  // namespace gaso::jpeg

// Pictures in the formats that are left to FFmpeg. Errors give the cause, and do not name the file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gaso/image.hpp"

namespace gaso::video {

struct Still {
  Image image;  // Gray or RGB.
  bool more_frames = false;
  bool is_lossless = false;  // As far as its samples show.
  std::string icc;
};

Still decode_still(std::string_view bytes);

// What an image should be converted to for a file with this extension, such as ".avif", which is in
// lower case. Empty if FFmpeg is not asked to write such files.
std::optional<Format> still_format(const Format& format, std::string_view extension);
// `quality` is from 1 to 100, for lossy formats. At 100, JPEG XL loses nothing.
std::string encode_still(const ConstView& image, std::string_view extension, int quality);

}  // namespace gaso::video

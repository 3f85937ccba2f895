// Pictures in the formats that are left to FFmpeg.
#pragma once

#include <string>

#include "gaso/image.hpp"

namespace gaso::video {

struct Still {
  Image image;  // Gray or RGB.
  bool more_frames = false;
  bool is_lossless = false;  // As far as its samples show.
  std::string icc;
};

// How one of them is written, and what it can hold.
struct StillType {
  const char* encoder = nullptr;
  const char* muxer = nullptr;  // Null if the encoder's packet is the whole file.
  bool gray = false;
  bool alpha = true;
  SampleType deepest = SampleType::u8;
};

}  // namespace gaso::video

#pragma once

#include <string_view>

#include "gaso/format.hpp"

namespace gaso::video {

struct StillType {
  std::string_view extension;
  const char* encoder = nullptr;
  const char* muxer = nullptr;  // Null if the encoder's packet is the whole file.
  bool gray = false;
  bool alpha = false;
  SampleType deepest = SampleType::u8;
};

// Null for an extension that FFmpeg is not asked to write.
const StillType* find_still_type(std::string_view extension);

}  // namespace gaso::video

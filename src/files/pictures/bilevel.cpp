#include "pictures/bilevel.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::pictures {

void pack_bilevel(const std::byte* samples, int count, std::uint8_t* bits) {
  bool has_gray = false;
  for (int first = 0; first < count; first += 8) {
    unsigned byte = 0;
    for (int x = first; x < std::min(first + 8, count); ++x) {
      const auto sample = static_cast<std::uint8_t>(samples[x]);
      has_gray |= sample != 0 && sample != 255;
      byte |= (sample & 128U) >> (x - first);
    }
    *bits++ = byte;
  }
  if (has_gray) {
    fail(
        "1 bit holds only black and white, and the picture has grays; end the chain with "
        "threshold(0.5), adaptive_threshold(31, 0.04) or dither(1)");
  }
}

}  // namespace gaso::pictures

// The size that a resize or a letterbox asks for.
#pragma once

#include "image/layout.hpp"

namespace gaso::filters {

// The arguments of `resize`, with 0 for those that are absent.
struct SizeRequest {
  double width = 0;
  double height = 0;
  double shorter_side = 0;
  double scale = 0;
  double longest_side = 0;
};

// Throws UsageError if a side would be above `longest`.
Size resized_size(Size from, const SizeRequest& request, int longest);
// The largest size of the same shape that fits in `frame`.
Size fitted(Size image, Size frame);
// What a centred crop leaves out before it. Halves go down, or to the even side.
inline int half_of(int margin, bool down) {
  return margin / 2 + (!down && margin % 4 == 3 ? 1 : 0);
}

}  // namespace gaso::filters

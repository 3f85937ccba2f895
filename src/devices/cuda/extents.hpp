#pragma once

#include <string>

#include "gaso/cuda/view.hpp"

namespace gaso::cuda::detail {

// "7", "7x5" or "7x5x3".
std::string describe(Extent extent);

inline bool fits(Extent extent, Extent limit) {
  return extent.width <= limit.width && extent.height <= limit.height &&
         extent.depth <= limit.depth;
}

// Throws if the product overflows.
std::size_t volume(Extent extent);

// Throws if rows or slices of that spacing would overlap.
void check_pitch(Extent extent, std::size_t element, std::size_t pitch, std::size_t slice_rows);

}  // namespace gaso::cuda::detail

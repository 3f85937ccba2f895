#include "cuda/extents.hpp"

#include "base/error.hpp"

namespace gaso::cuda::detail {

std::string describe(Extent extent) {
  if (extent.depth != 1) return fmt::format("{}x{}x{}", extent.width, extent.height, extent.depth);
  if (extent.height != 1) return fmt::format("{}x{}", extent.width, extent.height);
  return fmt::format("{}", extent.width);
}

std::size_t volume(Extent extent) {
  std::size_t product = 0;
  if (__builtin_mul_overflow(extent.width, extent.height, &product) ||
      __builtin_mul_overflow(product, extent.depth, &product)) {
    fail<UsageError>("the size {} is too large; was a number negative?", describe(extent));
  }
  return product;
}

void check_pitch(Extent extent, std::size_t element, std::size_t pitch, std::size_t slice_rows) {
  if (const std::size_t row = volume({extent.width, element}); pitch < row) {
    fail<UsageError>("a pitch of {} is less than a row's {} bytes; give the pitch in bytes", pitch,
                     row);
  }
  if (slice_rows < extent.height) {
    fail<UsageError>("slices {} rows apart cannot hold {} rows each", slice_rows, extent.height);
  }
}

void check_inside(Offset offset, Extent part, Extent whole) {
  if (fits(part, whole) &&
      fits({offset.x, offset.y, offset.z},
           {whole.width - part.width, whole.height - part.height, whole.depth - part.depth})) {
    return;
  }
  fail<UsageError>("{} elements at ({}, {}, {}) reach outside memory of {}", describe(part),
                   offset.x, offset.y, offset.z, describe(whole));
}

}  // namespace gaso::cuda::detail

#include "image/overlap.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"
#include "image/layout.hpp"

namespace gaso {
namespace {

// The bytes of one plane: rows that repeat at `row_stride`, between two addresses.
struct Extent {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::int64_t row_bytes = 0;
  std::int64_t row_stride = 0;
  std::int64_t frame_stride = 0;
};

Extent extent_of(const ConstView& view, int index) {
  const auto& plane = view.planes[index];
  const auto origin = reinterpret_cast<std::intptr_t>(plane.data);
  const std::int64_t down = plane.row_stride * (plane_rows(view.layout, index) - 1);
  const std::int64_t through = plane.frame_stride * (view.layout.frames - 1);
  const std::int64_t row_bytes = plane_row_bytes(view.layout, index);
  return {origin + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(through, 0),
          origin + std::max<std::int64_t>(down, 0) + std::max<std::int64_t>(through, 0) + row_bytes,
          row_bytes, std::abs(plane.row_stride), view.layout.frames > 1 ? plane.frame_stride : 0};
}

// Views side by side in one image interleave without touching, which a common period shows.
bool may_touch(const Extent& a, const Extent& b) {
  if (a.end <= b.first || b.end <= a.first) return false;
  const std::int64_t period =
      std::gcd(std::gcd(a.row_stride, b.row_stride), std::gcd(a.frame_stride, b.frame_stride));
  if (period == 0) return true;
  const std::int64_t gap = floor_mod(b.first - a.first, period);
  return gap < a.row_bytes || gap + b.row_bytes > period;
}

}  // namespace

bool may_overlap(const ConstView& a, const ConstView& b) {
  for (int first = 0; first < a.layout.format.plane_count(); ++first) {
    for (int second = 0; second < b.layout.format.plane_count(); ++second) {
      if (may_touch(extent_of(a, first), extent_of(b, second))) return true;
    }
  }
  return false;
}

}  // namespace gaso

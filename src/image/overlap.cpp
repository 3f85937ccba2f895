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

Extent extent_of(const ConstView& view, int index, int frames) {
  const auto& plane = view.planes[index];
  const auto origin = reinterpret_cast<std::intptr_t>(plane.data);
  const std::int64_t down = plane.row_stride * (plane_rows(view.layout, index) - 1);
  const std::int64_t through = plane.frame_stride * (frames - 1);
  const std::int64_t row_bytes = plane_row_bytes(view.layout, index);
  return {origin + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(through, 0),
          origin + std::max<std::int64_t>(down, 0) + std::max<std::int64_t>(through, 0) + row_bytes,
          row_bytes, std::abs(plane.row_stride), frames > 1 ? plane.frame_stride : 0};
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

bool overlaps_itself(const ConstView& view) {
  for (int index = 0; index < view.layout.format.plane_count(); ++index) {
    // Frames lie one after another, or row by row side by side.
    const Extent plane = extent_of(view, index, 1);
    const std::int64_t apart = std::abs(view.planes[index].frame_stride);
    const std::int64_t side_by_side = apart * (view.layout.frames - 1) + plane.row_bytes;
    if (view.layout.frames > 1 && apart < plane.end - plane.first &&
        side_by_side > plane.row_stride)
      return true;
    for (int other = 0; other < index; ++other) {
      if (may_touch(plane, extent_of(view, other, 1))) return true;
    }
  }
  return false;
}

}  // namespace

bool may_overlap(const ConstView& a, const ConstView& b) {
  for (int first = 0; first < a.layout.format.plane_count(); ++first) {
    for (int second = 0; second < b.layout.format.plane_count(); ++second) {
      if (may_touch(extent_of(a, first, a.layout.frames), extent_of(b, second, b.layout.frames)))
        return true;
    }
  }
  return false;
}

void check_writable(const ConstView& to, std::string_view role, const ConstView& from) {
  if (overlaps_itself(to))
    fail<UsageError>(
        "the planes or frames of {} overlap each other; check its addresses and strides", role);
  if (may_overlap(from, to))
    fail<UsageError>("{} overlaps the image that is read; give it memory of its own", role);
}

}  // namespace gaso

#include "pictures/orientation.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "image/layout.hpp"

namespace gaso::pictures {
namespace {

// Visits the stored pixels in upright order.
struct Walk {
  ConstView stored;
  std::ptrdiff_t start = 0;
  std::ptrdiff_t across = 0;
  std::ptrdiff_t down = 0;
};

template <std::ptrdiff_t pixel_bytes>
void follow(const Walk& walk, const View& upright) {
  // A walk down the stored columns stays in the cache only if it is short.
  constexpr int band = 64;
  const Layout& layout = upright.layout;
  const std::ptrdiff_t across = walk.across;
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int left = 0; left < layout.width; left += band) {
      const int right = std::min(left + band, layout.width);
      for (int y = 0; y < layout.height; ++y) {
        const std::byte* from = walk.stored.planes[0].row(0, frame) + walk.start + y * walk.down;
        std::byte* to = upright.planes[0].row(y, frame);
        // The processor foresees no stores that are a row apart.
        const std::byte* later = upright.planes[0].row(std::min(y + 8, layout.height - 1), frame);
        for (std::ptrdiff_t at = left * pixel_bytes; at < right * pixel_bytes; at += 48)
          __builtin_prefetch(later + at, 1);
#pragma GCC unroll 4
        for (int x = left; x < right; ++x) {
          std::memcpy(to + x * pixel_bytes, from + x * across, pixel_bytes);
        }
      }
    }
  }
}

template <std::ptrdiff_t... sizes>
void follow_any(std::ptrdiff_t pixel_bytes, const Walk& walk, const View& upright) {
  const bool done = ((pixel_bytes == sizes && (follow<sizes>(walk, upright), true)) || ...);
  ensure(done, "a pixel of an unknown size");
}

}  // namespace

Turn turn_of(int orientation) {
  return {.mirrors_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8,
          .mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7,
          .transposes = orientation >= 5};
}

void copy_upright(const ConstView& stored, int orientation, const View& upright) {
  const Layout& layout = stored.layout;
  const std::ptrdiff_t pixel_bytes = plane_row_bytes(layout, 0) / layout.width;
  Walk walk{.stored = stored, .across = pixel_bytes, .down = stored.planes[0].row_stride};
  const Turn turn = turn_of(orientation);
  if (turn.mirrors_x) {
    walk.start += (layout.width - 1) * walk.across;
    walk.across = -walk.across;
  }
  if (turn.mirrors_y) {
    walk.start += (layout.height - 1) * walk.down;
    walk.down = -walk.down;
  }
  if (turn.transposes) std::swap(walk.across, walk.down);
  follow_any<1, 2, 3, 4, 6, 8, 12, 16>(pixel_bytes, walk, upright);
}

Image turn_upright(Image image, int orientation) {
  if (orientation == 1) return image;
  Layout layout = image.layout();
  if (turn_of(orientation).transposes) std::swap(layout.width, layout.height);
  Image upright(layout);
  copy_upright(image, orientation, upright);
  return upright;
}

}  // namespace gaso::pictures

#include "media/orientation.hpp"

#include <cstdint>
#include <cstring>
#include <utility>

#include "image/layout.hpp"

namespace gaso::media {

int exif_orientation(std::string_view exif) {
  constexpr std::size_t orientation_tag = 0x0112;
  constexpr std::size_t entry_bytes = 12;
  constexpr std::size_t long_type = 4;
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return 1;
  // Whatever lies past the end reads as 0.
  const auto number = [&](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    if (at > exif.size() || size > exif.size() - at) return value;
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8 | static_cast<std::uint8_t>(exif[at + (big_endian ? i : size - 1 - i)]);
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    if (number(entry, 2) != orientation_tag) continue;
    const std::size_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

Image turn_upright(Image image, int orientation) {
  if (orientation == 1) return image;
  const View stored = image.view();
  Layout layout = stored.layout;
  const std::ptrdiff_t pixel_bytes = plane_row_bytes(layout, 0) / layout.width;

  // A walk through the stored pixels that visits them in upright order.
  const std::byte* start = stored.planes[0].data;
  std::ptrdiff_t across = pixel_bytes;
  std::ptrdiff_t down = stored.planes[0].row_stride;
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
    start += (layout.width - 1) * across;
    across = -across;
  }
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
    start += (layout.height - 1) * down;
    down = -down;
  }
  if (orientation >= 5) {
    std::swap(across, down);
    std::swap(layout.width, layout.height);
  }

  Image upright(layout);
  for (int y = 0; y < layout.height; ++y) {
    std::byte* row = upright.view().planes[0].row(y);
    for (int x = 0; x < layout.width; ++x) {
      std::memcpy(row + x * pixel_bytes, start + y * down + x * across, pixel_bytes);
    }
  }
  return upright;
}

}  // namespace gaso::media

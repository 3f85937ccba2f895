#include "pictures/png_encode.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "image/layout.hpp"
#include "pictures/bytes.hpp"
#include "pictures/deflate.hpp"
#include "pictures/png_chunks.hpp"

namespace gaso::pictures {
namespace {

// By the number of channels, less one.
constexpr std::array<char, 4> colour_types{0, 4, 2, 6};
constexpr std::uint8_t paeth_filter = 4;
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

// Both rows have a pixel of zeros before their start. Branch-free, so that it is vectorised.
void subtract_paeth(const std::uint8_t* row, const std::uint8_t* above, std::ptrdiff_t bytes,
                    std::ptrdiff_t pixel_bytes, std::uint8_t* __restrict out) {
  const auto distance = [](std::int16_t value) { return std::max<std::int16_t>(value, -value); };
  for (std::ptrdiff_t i = 0; i < bytes; ++i) {
    const std::int16_t left = row[i - pixel_bytes];
    const std::int16_t up = above[i];
    const std::int16_t corner = above[i - pixel_bytes];
    const std::int16_t to_left = distance(up - corner);
    const std::int16_t to_up = distance(left - corner);
    const std::int16_t to_corner = distance(left + up - 2 * corner);
    const std::int16_t other = to_up <= to_corner ? up : corner;
    out[i] = row[i] - (to_left <= std::min(to_up, to_corner) ? left : other);
  }
}

std::string packed_rows(const ConstView& image) {
  const Layout& layout = image.layout;
  const std::size_t bytes = plane_row_bytes(layout, 0);
  const std::size_t pixel_bytes = bytes / layout.width;
  const std::size_t total = (bytes + 1) * layout.height;
  const auto filtered = std::make_unique_for_overwrite<std::uint8_t[]>(total);
  std::vector<std::uint8_t> row(pixel_bytes + bytes);
  std::vector<std::uint8_t> above(row.size());
  for (int y = 0; y < layout.height; ++y, row.swap(above)) {
    std::memcpy(&row[pixel_bytes], image.planes[0].row(y), bytes);
    if (layout.format.type == SampleType::u16) swap_bytes(row.data(), row.size(), 2);
    std::uint8_t* out = &filtered[y * (bytes + 1)];
    *out = paeth_filter;
    subtract_paeth(&row[pixel_bytes], &above[pixel_bytes], bytes, pixel_bytes, out + 1);
  }
  return deflated(as_text(filtered.get(), total));
}

}  // namespace

void encode_png(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  const Layout& layout = image.layout;
  const std::string kind{static_cast<char>(8 * sample_bytes(layout.format.type)),
                         colour_types.at(layout.format.channel_count() - 1), 0, 0, 0};
  file.write(png_signature);
  file.write(png_chunk("IHDR", bytes_of(layout.width, 4) + bytes_of(layout.height, 4) + kind));
  file.write(png_metadata_chunks(encoding.metadata, layout.tags));
  const std::string stream = packed_rows(image);
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes) {
    file.write(png_chunk("IDAT", std::string_view(stream).substr(at, chunk_bytes)));
  }
  file.write(png_chunk("IEND", ""));
}

}  // namespace gaso::pictures

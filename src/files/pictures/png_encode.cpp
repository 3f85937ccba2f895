#include "pictures/png_encode.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/arithmetic.hpp"
#include "image/layout.hpp"
#include "pictures/bilevel.hpp"
#include "pictures/bytes.hpp"
#include "pictures/deflate.hpp"
#include "pictures/png_chunks.hpp"

namespace gaso::pictures {
namespace {

// By the number of channels, less one.
constexpr std::array<char, 4> colour_types{0, 4, 2, 6};
constexpr std::uint8_t paeth_filter = 4;
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
// A picture is compressed all at once, which is the faster for one thread, or else in pieces.
constexpr std::size_t most_bytes_at_once = 256 << 20;
constexpr std::size_t piece_bytes = 256 << 10;
constexpr std::size_t pieces_bytes = 32 * piece_bytes;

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

}  // namespace

PngWriter::PngWriter(const Layout& layout, OutputFile& file, const Encoding& encoding)
    : file_(file),
      encoding_(encoding),
      row_bytes_(encoding.is_bilevel ? ceil_div(layout.width, 8) : plane_row_bytes(layout, 0)),
      pixel_bytes_(plane_row_bytes(layout, 0) / layout.width),
      is_in_pieces_(row_bytes_ * layout.height >
                    (encoding.saves_memory ? pieces_bytes : most_bytes_at_once)),
      row_(pixel_bytes_ + row_bytes_),
      above_(row_.size()) {
  filtered_.reserve(is_in_pieces_ ? pieces_bytes + row_bytes_ + 1
                                  : (row_bytes_ + 1) * layout.height);
  const int bits = encoding.is_bilevel ? 1 : 8 * sample_bytes(layout.format.type);
  const std::string kind{static_cast<char>(bits),
                         colour_types.at(layout.format.channel_count() - 1), 0, 0, 0};
  file.write(png_signature);
  file.write(png_chunk("IHDR", bytes_of(layout.width, 4) + bytes_of(layout.height, 4) + kind));
  file.write(png_metadata_chunks(encoding.metadata, layout.tags));
  if (is_in_pieces_) write_data("\x78\x01");  // zlib's header.
}

void PngWriter::write(const ConstView& rows) {
  for (int y = 0; y < rows.layout.height; ++y, row_.swap(above_)) {
    filtered_.resize(filtered_.size() + 1 + row_bytes_);
    auto* out = reinterpret_cast<std::uint8_t*>(&filtered_[filtered_.size() - row_bytes_]);
    if (encoding_.is_bilevel) {
      pack_bilevel(rows.planes[0].row(y), rows.layout.width, out);
    } else {
      std::memcpy(&row_[pixel_bytes_], rows.planes[0].row(y), row_bytes_);
      if (rows.layout.format.type == SampleType::u16) swap_bytes(row_.data(), row_.size(), 2);
      out[-1] = paeth_filter;
      subtract_paeth(&row_[pixel_bytes_], &above_[pixel_bytes_], row_bytes_, pixel_bytes_, out);
    }
    if (is_in_pieces_ && filtered_.size() >= pieces_bytes) write_pieces();
  }
}

void PngWriter::finish() {
  if (is_in_pieces_) write_pieces();
  // The pieces are followed by a last block that is empty.
  write_data(is_in_pieces_ ? std::string{3, 0} + bytes_of(checksum_, 4) : deflated(filtered_));
  file_.write(png_chunk("IEND", ""));
}

void PngWriter::write_pieces() {
  std::vector<std::string> pieces(ceil_div(filtered_.size(), piece_bytes));
  encoding_.in_parallel(std::ssize(pieces), [&](std::size_t index) {
    pieces[index] =
        deflated_piece(std::string_view(filtered_).substr(index * piece_bytes, piece_bytes));
  });
  for (const std::string& piece : pieces) write_data(piece);
  checksum_ = libdeflate_adler32(checksum_, filtered_.data(), filtered_.size());
  filtered_.clear();
}

void PngWriter::write_data(std::string_view stream) {
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes)
    file_.write(png_chunk("IDAT", stream.substr(at, chunk_bytes)));
}

}  // namespace gaso::pictures

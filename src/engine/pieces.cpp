#include "engine/pieces.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "engine/backends.hpp"
#include "image/layout.hpp"

namespace gaso::engine {
namespace {

void stream_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  std::int64_t done = 0;
#ifdef __SSE2__
  constexpr int vector = 16;
  done = std::min<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % vector, bytes);
  std::memcpy(to, from, done);
  for (; done + vector <= bytes; done += vector) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

template <class CopyBytes>
void copy_with(const Piece& piece, CopyBytes copy_bytes) {
  const bool packed = piece.from_stride == piece.row_bytes && piece.to_stride == piece.row_bytes;
  const std::int64_t at_once = packed ? piece.rows : 1;
  for (std::int64_t y = 0; y < piece.rows; y += at_once) {
    copy_bytes(piece.to + y * piece.to_stride, piece.from + y * piece.from_stride,
               piece.row_bytes * at_once);
  }
}

}  // namespace

void Piece::copy() const {
  copy_with(*this, [](std::byte* into, const std::byte* bytes, std::int64_t count) {
    std::memcpy(into, bytes, count);
  });
}

void Piece::copy_to_pinned() const {
  copy_with(*this, stream_bytes);
#ifdef __SSE2__
  _mm_sfence();
#endif
}

std::vector<Piece> Piece::cut_up(std::int64_t bytes) const {
  std::vector<Piece> pieces;
  const std::int64_t longest = std::max({row_bytes, std::abs(from_stride), std::abs(to_stride)});
  const std::int64_t at_once =
      ceil_div(rows, ceil_div(rows, std::max<std::int64_t>(bytes / longest, 1)));
  for (std::int64_t y = 0; y < rows; y += at_once) {
    for (std::int64_t start = 0; start < row_bytes; start += bytes) {
      Piece& piece = pieces.emplace_back(*this);
      piece.from += y * from_stride + start;
      piece.to += y * to_stride + start;
      piece.row_bytes = std::min(row_bytes - start, bytes);
      piece.rows = std::min(rows - y, at_once);
      piece.top += y * subsampling;
      piece.bottom = std::min(piece.top + piece.rows * subsampling, bottom);
    }
  }
  return pieces;
}

std::vector<Piece> pieces_of(const ConstView& from, const View& to, std::int64_t most_bytes) {
  std::vector<Piece> pieces;
  const Layout& layout = from.layout;
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    const auto& source = from.planes[plane];
    const auto& target = to.planes[plane];
    const int rows = plane_rows(layout, plane);
    for (int frame = 0; frame < layout.frames; ++frame) {
      const std::int64_t top = std::int64_t{frame} * layout.height;
      const Piece whole{source.row(0, frame),
                        target.row(0, frame),
                        source.row_stride,
                        target.row_stride,
                        plane_row_bytes(layout, plane),
                        rows,
                        top,
                        top + layout.height,
                        rows < layout.height ? 2 : 1};
      std::ranges::copy(whole.cut_up(most_bytes), std::back_inserter(pieces));
    }
  }
  return pieces;
}

void copy_for_upload(const ConstView& from, const View& to) {
  const std::vector<Piece> pieces = pieces_of(from, to, bytes_for_a_thread);
  in_parallel(std::ssize(pieces), [&](std::int64_t index) { pieces[index].copy_to_pinned(); });
}

}  // namespace gaso::engine

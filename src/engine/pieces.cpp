#include "engine/pieces.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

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

std::vector<Piece> pieces_of(const ConstView& from, const View& to, std::int64_t least_bytes,
                             std::int64_t most_bytes) {
  std::vector<Piece> pieces;
  const Layout& layout = from.layout;
  std::int64_t done = 0;
  const auto next_bytes = [&] { return std::clamp(done / 8, least_bytes, most_bytes); };
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    const auto& source = from.planes[plane];
    const auto& target = to.planes[plane];
    const std::int64_t bytes = plane_row_bytes(layout, plane);
    const std::int64_t longest =
        std::max({bytes, std::abs(source.row_stride), std::abs(target.row_stride)});
    const std::int64_t rows = plane_rows(layout, plane);
    const std::int64_t subsampling = rows < layout.height ? 2 : 1;
    for (int frame = 0; frame < layout.frames; ++frame) {
      for (int y = 0; y < rows; y += static_cast<int>(pieces.back().rows)) {
        const std::int64_t at_once = std::clamp<std::int64_t>(next_bytes() / longest, 1, rows - y);
        const std::int64_t above = std::int64_t{frame} * layout.height;
        const std::int64_t top = above + y * subsampling;
        const std::int64_t bottom = std::min(top + at_once * subsampling, above + layout.height);
        for (std::int64_t start = 0; start < bytes; start += pieces.back().row_bytes) {
          const std::int64_t length = std::min(bytes - start, next_bytes());
          pieces.push_back({source.row(y, frame) + start, target.row(y, frame) + start,
                            source.row_stride, target.row_stride, length, at_once, top, bottom});
          done += length * at_once;
        }
      }
    }
  }
  return pieces;
}

std::vector<Piece> even_pieces_of(const ConstView& from, const View& to) {
  constexpr int wanted_pieces = 24;
  const std::int64_t bytes =
      std::clamp(static_cast<std::int64_t>(packed_size(from.layout) / wanted_pieces),
                 least_piece_bytes, most_piece_bytes);
  return pieces_of(from, to, bytes, bytes);
}

void copy_for_upload(const ConstView& from, const View& to) {
  const std::vector<Piece> pieces = even_pieces_of(from, to);
  in_parallel(std::ssize(pieces), [&](std::int64_t index) { pieces[index].copy_to_pinned(); });
}

}  // namespace gaso::engine

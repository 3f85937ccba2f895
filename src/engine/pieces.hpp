// A copy between the host and a GPU, cut up for several threads. One core moves a tenth of what the
// bus does.
#pragma once

#include <vector>

#include "gaso/image.hpp"

namespace gaso::engine {

inline constexpr std::int64_t least_piece_bytes = 512 << 10;  // It repays waking a thread.
inline constexpr std::int64_t most_piece_bytes = 2 << 20;

// Some rows of one plane, or a part of one long row.
struct Piece {
  const std::byte* from;
  std::byte* to;
  std::int64_t from_stride;
  std::int64_t to_stride;
  std::int64_t row_bytes;
  std::int64_t rows;
  // The rows of pixels that it has samples of, counted through all frames.
  std::int64_t top;
  std::int64_t bottom;

  void copy() const;
  // For what a GPU reads next: it leaves nothing in the cache.
  void copy_to_pinned() const;
};

// The views have one shape. Within those bounds, a piece has an eighth of the bytes before it. A
// core then copies it in about the time that the bus needs for those.
std::vector<Piece> pieces_of(const ConstView& from, const View& to, std::int64_t least_bytes,
                             std::int64_t most_bytes);
// They are of one size, and enough for every thread.
std::vector<Piece> even_pieces_of(const ConstView& from, const View& to);

// Into host memory that a GPU reads next.
void copy_for_upload(const ConstView& from, const View& to);

}  // namespace gaso::engine

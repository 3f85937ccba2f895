// A copy between the host and a GPU, cut up for several threads. One core moves a tenth of what the
// bus does.
#pragma once

#include <vector>

#include "gaso/image.hpp"

namespace gaso::engine {

inline constexpr std::int64_t bytes_for_a_thread = 384 << 10;  // They repay waking it.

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
  int subsampling;  // So many of those to each of its own.

  // From its first byte to its last, where rows lie so far apart.
  std::size_t bytes_at(std::int64_t stride) const { return (rows - 1) * stride + row_bytes; }
  // Into pieces that span at most so many bytes, on either side.
  std::vector<Piece> cut_up(std::int64_t bytes) const;

  void copy() const;
  // For what a GPU reads next: it leaves nothing in the cache.
  void copy_to_pinned() const;
};

// The views have one shape.
std::vector<Piece> pieces_of(const ConstView& from, const View& to, std::int64_t most_bytes);

// Into host memory that a GPU reads next.
void copy_for_upload(const ConstView& from, const View& to);

}  // namespace gaso::engine

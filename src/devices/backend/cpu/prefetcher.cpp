#include "backend/cpu/prefetcher.hpp"

#include <algorithm>

#include "backend/cpu/routine.hpp"
#include "base/arithmetic.hpp"
#include "ir/rewrite.hpp"
#include "lower/cpu/strided_reads.hpp"

namespace gaso::cpu {

using llvm::Value;

Prefetcher::Prefetcher(LaneBuilder& builder, const ir::Function& code,
                       std::span<const lower::Buffer> buffers, int y_step)
    : builder_(builder),
      code_(code),
      buffers_(buffers),
      next_rows_(lower::next_rows(code, buffers, y_step)),
      next_columns_(lower::next_columns(code, buffers, y_step)),
      reads_many_rows_(buffers_with_many_rows_read(code)),
      follows_from_loops_(ir::following_from(code, {ir::Op::loop})) {}

void Prefetcher::prefetch(Value* at, Value* bytes_ahead, Level level) {
  builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
                           {builder_.CreatePtrAdd(at, bytes_ahead), builder_.getInt32(0),
                            builder_.getInt32(static_cast<int>(level)), builder_.getInt32(1)});
}

// A processor follows only a few rows by itself, and none if a loop's load goes from row to row.
void Prefetcher::along_row(const ir::Node& read, Value* at) {
  constexpr int bytes_ahead = 192;
  const lower::Buffer& buffer = buffers_[read.immediate];
  if (buffer.home == lower::Buffer::Home::tile) return;
  if (!reads_many_rows_.contains(read.immediate) && !follows_from_loops_[read.args[1]]) return;
  if (followed_rows_.emplace(buffer.plane_of(read.channel), read.args[1]).second)
    prefetch(at, builder_.getInt64(bytes_ahead));
}

void Prefetcher::for_row(const ir::Node& read, Value* at, int bytes, Value* stride) {
  if (bytes > 0) along_row(read, at);
  const auto found = next_rows_.find(id_of(read));
  if (found == next_rows_.end()) return;
  const auto [first, count, step] = found->second;
  for (std::int64_t row = first; row < first + count; ++row) {
    Value* offset = builder_.CreateMul(stride, builder_.getInt64(row * step));
    for (int line = 0; line < std::abs(bytes); line += line_bytes)
      prefetch(builder_.CreatePtrAdd(at, offset), builder_.getInt64(line));
  }
}

void Prefetcher::for_lanes(const ir::Node& read, Value* base, Value* offsets) {
  const lower::Buffer& buffer = buffers_[read.immediate];
  if (const auto found = next_columns_.find(id_of(read)); found != next_columns_.end()) {
    const int step = found->second * buffer.pixel_bytes();
    const std::int64_t ahead = std::int64_t{2} * std::max(std::abs(step), line_bytes);
    for (int lane = 0; lane < builder_.lanes(); ++lane) {
      prefetch(builder_.CreatePtrAdd(base, builder_.CreateExtractElement(offsets, lane)),
               builder_.getInt64(step < 0 ? -ahead : ahead));
    }
  } else if (read.border == ir::Border::far_inside &&
             planes_of_next_block_.insert(buffer.plane_of(read.channel)).second) {
    for_next_block(base, offsets, buffer.pixel_bytes());
  }
}

// A warp is smooth, so the block to the right reads about where this vector's line of pixels leads.
// Many pixels share a line of the cache, so a few lanes suffice, and each row takes other ones.
void Prefetcher::for_next_block(Value* base, Value* offsets, int pixel_bytes) {
  constexpr int times_covered = 5;
  constexpr int lanes_a_row = 5;
  const int lanes = builder_.lanes();
  Value* span = builder_.CreateSub(builder_.CreateExtractElement(offsets, lanes - 1),
                                   builder_.CreateExtractElement(offsets, std::uint64_t{0}));
  Value* ahead = builder_.CreatePtrAdd(
      base, builder_.CreateMul(
                span, builder_.getInt32(lower::groups_across_a_warps_block / (lanes - 1))));
  Value* first = builder_.CreateMul(y_, builder_.getInt32(lanes_a_row));
  const int count = std::min(lanes, ceil_div(lanes * pixel_bytes * times_covered, line_bytes));
  for (int index = 0; index < count; ++index) {
    Value* lane =
        builder_.CreateURem(builder_.CreateAdd(first, builder_.getInt32(index * lanes / count)),
                            builder_.getInt32(lanes));
    prefetch(ahead, builder_.CreateExtractElement(offsets, lane), Level::second);
  }
}

}  // namespace gaso::cpu

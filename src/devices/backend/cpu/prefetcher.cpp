#include "backend/cpu/prefetcher.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu/routine.hpp"
#include "ir/rewrite.hpp"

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

void Prefetcher::prefetch(Value* at, Value* bytes_ahead) {
  constexpr int into_every_cache = 3;
  builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
                           {builder_.CreatePtrAdd(at, bytes_ahead), builder_.getInt32(0),
                            builder_.getInt32(into_every_cache), builder_.getInt32(1)});
}

// A processor follows only a few rows by itself, and none if a loop's load goes from row to row.
void Prefetcher::along_row(const ir::Node& read, Value* at) {
  constexpr int bytes_ahead = 192;
  const lower::Buffer& buffer = buffers_[read.immediate];
  if (buffer.home == lower::Buffer::Home::tile) return;
  if (!reads_many_rows_.contains(read.immediate) && !follows_from_loops_[read.args[1]]) return;
  const int plane = buffer.first_plane + buffer.places[read.channel].plane;
  if (followed_rows_.emplace(plane, read.args[1]).second)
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

void Prefetcher::for_lanes(const ir::Node& read, Value* base, Value* offsets, Value* stride) {
  const auto of_lane = [&](int lane) {
    return builder_.CreatePtrAdd(base, builder_.CreateExtractElement(offsets, lane));
  };
  if (const auto found = next_columns_.find(id_of(read)); found != next_columns_.end()) {
    has_looked_below_ = true;
    const int step = found->second * buffers_[read.immediate].pixel_bytes();
    const std::int64_t ahead = std::int64_t{2} * std::max(std::abs(step), line_bytes);
    for (int lane = 0; lane < builder_.lanes(); ++lane)
      prefetch(of_lane(lane), builder_.getInt64(step < 0 ? -ahead : ahead));
  }
  // The next rows of a warp mostly read below this one.
  constexpr int rows_ahead = 6;
  if (read.border == ir::Border::far_inside && !std::exchange(has_looked_below_, true))
    prefetch(of_lane(0), builder_.CreateMul(stride, builder_.getInt64(rows_ahead)));
}

}  // namespace gaso::cpu

// Asks for the memory that later groups will read, where a processor would not foresee it.
#pragma once

#include <map>
#include <set>

#include "backend/cpu/lanes.hpp"
#include "lower/cpu/read_ahead.hpp"

namespace gaso::cpu {

// Each `read` is a node of the code itself, and each `stride` is that of its plane's rows.
class Prefetcher {
 public:
  // `y` grows by `y_step` from a group to the one below.
  Prefetcher(LaneBuilder& builder, const ir::Function& code, std::span<const lower::Buffer> buffers,
             int y_step);

  void start_group(llvm::Value* y) { y_ = y; }
  // The lanes read so many `bytes` from `at`. A negative count says that they go leftwards.
  void for_row(const ir::Node& read, llvm::Value* at, int bytes, llvm::Value* stride);
  // Each lane reads at its own offset from `base`.
  void for_lanes(const ir::Node& read, llvm::Value* base, llvm::Value* offsets);

 private:
  enum class Level : std::uint8_t { second = 2, first = 3 };  // Of cache, as LLVM numbers them.

  ir::Id id_of(const ir::Node& read) const {
    return static_cast<ir::Id>(&read - code_.nodes.data());
  }
  void prefetch(llvm::Value* at, llvm::Value* bytes_ahead, Level level = Level::first);
  void for_next_block(llvm::Value* base, llvm::Value* offsets, int pixel_bytes);
  void along_row(const ir::Node& read, llvm::Value* at);

  LaneBuilder& builder_;
  const ir::Function& code_;
  std::span<const lower::Buffer> buffers_;
  std::map<ir::Id, lower::NextRows> next_rows_;
  std::map<ir::Id, int> next_columns_;
  std::set<int> reads_many_rows_;
  std::vector<bool> follows_from_loops_;
  std::set<std::pair<int, ir::Id>> followed_rows_;  // Planes with a row.
  std::set<int> planes_of_next_block_;
  llvm::Value* y_ = nullptr;
};

}  // namespace gaso::cpu

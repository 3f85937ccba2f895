// How the host calls generated code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>

#include "backend/cpu/processor.hpp"
#include "lower/plan.hpp"

namespace gaso::cpu {

struct HostPlane {
  std::uintptr_t origin = 0;  // Where pixel (0, 0) is, or for a tile would be.
  std::int64_t row_stride = 0;
  std::int32_t first_row = 0;
  std::int32_t last_row = 0;
  std::int32_t last_word = 0;  // The last byte of a row at which four can be read.
};

// Computes rows `top` to `bottom` for x from `left` to `right`, ends excluded. A group routine
// needs at least a vector's worth of x, since its outer vectors overlap their neighbours. Returns
// 0, or 1 if it gave up on a loop.
using RoutineFunction = int (*)(const HostPlane* planes, const std::uint32_t* uniforms,
                                const void* const* tables, int left, int right, int top,
                                int bottom);

inline constexpr int line_bytes = 64;  // Of a cache.

inline constexpr int byte_values = 256;

inline bool has_a_column_for_each_byte(const lower::Buffer& buffer) {
  return buffer.extent.width == graph::Number{byte_values};
}

// How far a vector may read before or after a tile.
inline constexpr std::size_t tile_margin = 256;

// Whether the loop's condition is sure to be the same in every lane.
bool lanes_leave_together(const ir::Function& code, ir::Id loop);

// The lanes of the phase's group routine: groups or, if it is channelwise, samples.
int lanes_for(const lower::Kernel& kernel, const lower::Phase& phase, const Processor& processor);

// More than a set of the first cache holds, or than a prefetcher follows well.
std::set<int> buffers_with_many_rows_read(const ir::Function& code);

}  // namespace gaso::cpu

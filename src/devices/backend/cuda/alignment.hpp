// A kernel has a variant for each way in which a caller's memory can be too loosely aligned for it.
#pragma once

#include <algorithm>

#include "lower/backend.hpp"

namespace gaso::gpu {

// What the addresses and strides of the caller's images are multiples of: 1, 4, or else 16, which
// stands for all that the kernel needs.
struct Alignment {
  int reads = 16;
  int writes = 16;

  static constexpr int variants = 9;
  int variant() const { return std::min(reads / 4, 2) * 3 + std::min(writes / 4, 2); }
  bool operator==(const Alignment&) const = default;
};

Alignment alignment_of(const lower::Kernel& kernel, std::span<const lower::Arguments> runs);
bool is_callers(const lower::Buffer& buffer);

// A row of a group that is more than one aligned store would leave gaps in each of a warp's
// stores, so it goes through shared memory, after the tiles. Returns its bytes, or 0 if it does
// not.
int staged_bytes(const lower::Kernel& kernel, Alignment alignment);
// What a block needs in all.
std::size_t shared_bytes(const lower::Kernel& kernel, Alignment alignment);
// Those that a launch must give.
std::size_t dynamic_shared_bytes(const lower::Kernel& kernel, Alignment alignment);
// Whether the source states them. The compiler then spends the registers that it would otherwise
// save for more blocks than can fit.
bool declares_shared_bytes(const lower::Kernel& kernel);

}  // namespace gaso::gpu

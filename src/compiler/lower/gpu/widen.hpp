// Rewrites a phase for a GPU thread: wide loads and stores, two small integers to a register,
// and conversions that avoid the slow unit. For four gray pixels:
//
//   out(4g + i) = 255 - in(4g + i)         word = read_bytes(4g, 4)
//   for i from 0 to 3                ->    even = 0x00FF00FF - bytes 0 and 2 of word
//                                          odd = 0x00FF00FF - bytes 1 and 3 of word
//                                          store 4 bytes of permute(even, odd)
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// Gives both routines their stores, and narrows `interior` and raises `alignment` to suit.
void widen(std::span<const Buffer> buffers, const Target& target, Phase& phase);

}  // namespace gaso::lower

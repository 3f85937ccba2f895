// Rewrites a phase for a GPU thread: wide loads and stores, two small integers to a register,
// and conversions that avoid the slow unit.
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// Gives both routines their stores, and narrows `interior` and raises `alignment` to suit.
void widen(std::span<const Buffer> buffers, const Target& target, Phase& phase);

}  // namespace gaso::lower

// Moves bytes between words with as few permutes as it can.
//
//   (a >> 8 & 255) | (b & 255) << 8    ->    permute(a, b), which takes byte 1 of a and byte 0 of b
#pragma once

#include "lower/gpu/wide_reads.hpp"

namespace gaso::lower {

// A word of these bytes, lowest first. Each is followed back through shifts, masks and permutes.
ir::Value assemble(std::array<Byte, 4> bytes, ir::Interval bounds = {});

}  // namespace gaso::lower

// Moves bytes between words with as few permutes as it can.
#pragma once

#include "lower/wide_reads.hpp"

namespace gaso::lower {

// A word of these bytes, lowest first. Each is followed back through shifts, masks and permutes.
ir::Value assemble(std::array<Byte, 4> bytes, ir::Interval bounds = {});

}  // namespace gaso::lower

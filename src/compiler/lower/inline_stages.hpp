// Fusion and coarsening, which are one move: copy a stage's body at other coordinates, and let the
// builder share what the copies have in common. For a group of two pixels:
//
//   a(x) = in(x) * 2                   t0 = in(2g) * 2; t1 = in(2g + 1) * 2; t2 = in(2g + 2) * 2
//   out(x) = a(x) + a(x + 1)    ->     out(2g) = t0 + t1; out(2g + 1) = t1 + t2
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Sets the phase's `group`, `pixel`, `row_period` and `interior`. Reads name `buffers`.
void inline_stages(const Analysis& analysis, StageId root, std::span<const Buffer> buffers,
                   Phase& phase);

}  // namespace gaso::lower

// Fusion and coarsening, which are one move: copy a stage's body at other coordinates, and let the
// builder share what the copies have in common.
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Sets the phase's `group`, `pixel`, `row_period` and `interior`. Reads name `buffers`.
void inline_stages(const Analysis& analysis, StageId root, std::span<const Buffer> buffers,
                   Phase& phase);

}  // namespace gaso::lower

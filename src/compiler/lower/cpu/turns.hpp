// A transpose reads a column for each row. In a tall group, each lane's reads are then neighbours
// in one row of the source, and a few loads take them all.
//
//   out(x, y + k) = in(y + k, x), k < 16    ->    run = 16 pixels from in(y, x); out(x, y + k) =
//   run[k]
#pragma once

#include <optional>
#include <span>

#include "lower/summary.hpp"

namespace gaso::lower {

// Never on a GPU.
bool is_turn(const Analysis& analysis, StageId id);
// The height of such a group, if the phase has only a turn and cheap filters of single pixels.
std::optional<int> turned_rows(const Analysis& analysis, StageId root,
                               std::span<const StageId> inlined);

}  // namespace gaso::lower

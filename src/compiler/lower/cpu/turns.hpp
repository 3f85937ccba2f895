// A transpose reads a column for each row. In a tall group, each lane's reads are then neighbours
// in one row of the source, and a few loads take them all.
//
//   out(x, y + k) = in(y + k, x), k < 16    ->    run = 16 pixels from in(y, x); out(x, y + k) =
//   run[k]
#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

bool is_turned_in_groups(const Analysis& analysis, StageId root);
// The height of such a group.
int turned_rows(const Buffer& result);

}  // namespace gaso::lower

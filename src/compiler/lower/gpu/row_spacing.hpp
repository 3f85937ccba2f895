// Gives a warp of gathers two short rows in place of one long one, which a rotation would spread
// over many lines of the cache. Four rows were slower, since their stores are scattered.
//
//   threads 0 and 16: rows 0 1 2 3   ->   thread 0: rows 0 2 4 6, thread 16: rows 1 3 5 7
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// For Phase::row_spacing.
int row_spacing_for(const Analysis& analysis, const KernelSchedule& kernel);

}  // namespace gaso::lower

// Schedules the parts of large windows, which the search leaves in memory, by rule.
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Replaces the kernels of window parts.
Schedule with_windows(const Analysis& analysis, const Schedule& schedule, bool use_tiles);

}  // namespace gaso::lower

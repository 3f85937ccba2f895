// Schedules the parts of large windows, which the search leaves in memory, by rule.
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Replaces the kernels of window parts, and of the neighbours that join them.
Schedule with_windows(const Analysis& analysis, const Schedule& schedule,
                      const ScheduleOptions& options);

}  // namespace gaso::lower

#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

// For a stage that has a task: one kernel on the CPU, and one for each pass on a GPU.
std::vector<Kernel> task_kernels(const Analysis& analysis, StageId id);

}  // namespace gaso::lower

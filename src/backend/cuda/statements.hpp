#pragma once

#include "lower/plan.hpp"

namespace gaso::gpu {

// The body of one of a phase's routines. It expects the variables `x`, `y` and `top` (its first
// row), and those that emit.cpp declares for the kernel's planes.
std::string emit_routine(const lower::Kernel& kernel, const lower::Phase& phase,
                         const lower::Routine& routine, int group_width);

}  // namespace gaso::gpu

#pragma once

#include "backend/cuda/alignment.hpp"

namespace gaso::gpu {

// The body of one of a phase's routines. It expects the variables `x`, `top` (its first row), `y`
// or, in a sliding window, `bottom`, and those that emit.cpp declares for the kernel's planes.
std::string emit_routine(const lower::Kernel& kernel, const lower::Phase& phase,
                         const lower::Routine& routine, Alignment alignment);

}  // namespace gaso::gpu

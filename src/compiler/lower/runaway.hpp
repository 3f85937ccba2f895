// Loops that might never end. Back ends count their operations, and give up past a limit.
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// For one pixel, in an open loop and the loops within it. A GPU full of them gets there in seconds.
inline constexpr int most_loop_operations = 1 << 27;

// Whether the loop has no limit of its own.
inline bool is_open(const ir::Function& code, ir::Id loop) { return code[loop].immediate == 0; }

// The operations in one iteration, without those of inner loops.
int own_operations(const ir::Function& code, ir::Id loop);

[[noreturn]] void reject_runaway(const Kernel& kernel);

}  // namespace gaso::lower

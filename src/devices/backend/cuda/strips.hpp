// How tall a sliding window's strips are. Their blocks run long, so a last wave that is nearly
// empty is dear.
#pragma once

#include "lower/plan.hpp"

namespace gaso::gpu {

struct Strips {
  int height = 0;          // Of a group, in any kernel.
  lower::Span block_rows;  // They cover the rows, and may reach beyond them at either end.
};

// The grid has `columns` of blocks. `slots` is how many of the kernel's blocks the device runs at
// once.
Strips fit_strips(const lower::Kernel& kernel, int columns, lower::Span rows, int frames,
                  int slots);

}  // namespace gaso::gpu

#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

// Finds the rectangle of each tile that each block needs. Columns depend only on the block's
// column and rows on its row, so two short tables hold them all.
void find_regions(const Analysis& analysis, Kernel& kernel);

}  // namespace gaso::lower

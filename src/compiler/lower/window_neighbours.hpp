// Fuses a large window with the work on single pixels before and after it.
//
//   threshold | erode(15) | invert:   [threshold] [erode] [invert]   ->   [threshold erode invert]
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// For each stage, its part in a window's kernel, if it has one.
using WindowParts = std::vector<std::optional<graph::WindowPart>>;

// Those of the graph and, with `fuse`, the stages of the kernels that should join them.
WindowParts window_parts(const Analysis& analysis, const Schedule& schedule, bool fuse);

}  // namespace gaso::lower

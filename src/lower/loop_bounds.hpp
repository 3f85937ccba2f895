#pragma once

#include "ir/function.hpp"

namespace gaso::lower {

// Finds the bounds of the integer sums, minima and maxima that counted loops build up, so that they
// can stay in narrow lanes. A carried value's bounds then cover its last value too.
void tighten_loop_bounds(ir::Function& code);

}  // namespace gaso::lower

// Finds the bounds of what counted loops build up, so that it can stay in narrow lanes.
//
//   sum = 0; 100 times: sum += a byte    ->    0 <= sum <= 25500, which takes 16 bits and not 32
#pragma once

#include "ir/function.hpp"

namespace gaso::lower {

// For integer sums, minima and maxima. A carried value's bounds then cover its last value too.
void tighten_loop_bounds(ir::Function& code);

}  // namespace gaso::lower

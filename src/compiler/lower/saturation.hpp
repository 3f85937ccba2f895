// A store that saturates makes the clamps before it idle.
//
//   int(min(max(v, 0), 255.75))    ->    v
#pragma once

#include "ir/function.hpp"

namespace gaso::lower {

// The float that `sample`, an Op::to_int, is made from, without its clamps to 0 and `top`. Those
// stay whose operand may lie beyond `reach`.
ir::Id unclamped_float(const ir::Function& code, ir::Id sample, int top, ir::Interval reach = {});

}  // namespace gaso::lower

// A store that saturates makes the clamps before it idle.
//
//   int(min(max(v, 0), 255.75))    ->    v
#pragma once

#include <optional>

#include "ir/function.hpp"

namespace gaso::lower {

// The float that `sample`, an Op::to_int, is made from, without its clamps to 0 and `top`. Those
// stay whose operand may lie beyond `reach`.
ir::Id unclamped_float(const ir::Function& code, ir::Id sample, int top, ir::Interval reach = {});

// The v of a sample that is int(clamp(v, 0, 1) · top + 0.5), if v is known to be moderate.
std::optional<ir::Id> unclamped_level(const ir::Function& code, ir::Id sample, int top);

}  // namespace gaso::lower

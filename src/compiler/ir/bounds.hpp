#pragma once

#include "ir/function.hpp"

namespace gaso::ir {

Interval hull(Interval a, Interval b);
Interval intersection(Interval a, Interval b);

// Bounds on a pure node of `function`, from those of its operands.
Interval derive_bounds(const Function& function, const Node& node);

}  // namespace gaso::ir

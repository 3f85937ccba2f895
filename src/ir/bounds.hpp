#pragma once

#include "ir/function.hpp"

namespace gaso::ir {

// Bounds on a pure node of `function`, from those of its operands.
Interval derive_bounds(const Function& function, const Node& node);

}  // namespace gaso::ir

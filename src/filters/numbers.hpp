#pragma once

#include "filters/literal.hpp"
#include "ir/builder.hpp"

namespace gaso::filters {

// Number `index` of the `count` that an argument stands for, as an f32: a uniform if it is a
// variable, and otherwise a constant. A single constant stands for all of them.
ir::Value number_value(ir::Builder& builder, const Literal& argument, int index = 0, int count = 1);

}  // namespace gaso::filters

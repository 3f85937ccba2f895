// Functions of f32 values by a GPU's own instructions, which are quick and good to a few ULP or to
// about 10^-6. They are the one part of the IR that differs between devices; see Op::estimate.
#pragma once

#include "ir/builder.hpp"

namespace gaso::ir::estimated {

Value of(Estimate function, Value x);

Value exp(Value x);
Value log(Value x);
Value pow(Value x, Value y);
Value tan(Value x);

}  // namespace gaso::ir::estimated

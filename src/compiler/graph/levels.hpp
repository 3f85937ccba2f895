// Between stored samples and the numbers that filters compute with.
#pragma once

#include "gaso/format.hpp"
#include "ir/builder.hpp"

namespace gaso::graph {

// The sample nearest to `value`, an i32 or f32 on the type's own scale (0 to 255 for u8).
// Integers round halves up and saturate, with NaN as 0; floats are not clamped.
ir::Value quantize(ir::Value value, SampleType type);

// A sample as an f32 level, where 1 is full scale, and back.
ir::Value to_level(ir::Value sample, SampleType type);
ir::Value from_level(ir::Value level, SampleType type);

}  // namespace gaso::graph

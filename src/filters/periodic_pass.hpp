// A resize across by a simple ratio, such as 2 or 3/2, whose weights repeat. They are then
// constants, and its reads are evenly spaced. Only the pixels at the sides need a table.
#pragma once

#include "filters/blend.hpp"
#include "filters/resampling.hpp"

namespace gaso::filters {

// Null if the ratio is not simple. The samples must be finite, and then get the bits that tables
// give.
decltype(SumPass::sums) periodic_sums_across(const Resampling& plan);

}  // namespace gaso::filters

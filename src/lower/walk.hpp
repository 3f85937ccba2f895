// Sliding windows. A thread that walks down a strip computes each row of a producer once, and
// hands what later rows need of it from step to step.
#pragma once

#include <map>

#include "lower/plan.hpp"

namespace gaso::lower {

// `results` are those of one row, y. `leads` says how many rows below that each read is made.
// Every value is moved to the step in which its last read is made; so a sum down a column becomes
// partial sums that each take the newest row.
Routine walk_down(const ir::Function& code, const std::map<ir::Id, int>& leads,
                  std::span<const ir::Id> results);

// Makes each wide load a step early, so that the arithmetic of one row hides the wait for the next.
void load_ahead(Routine& routine);

// The row of a walk. It starts above the image, so it must not be taken for positive.
ir::Value walking_row(ir::Builder& builder);

}  // namespace gaso::lower

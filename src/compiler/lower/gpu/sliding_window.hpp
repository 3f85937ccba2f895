// Sliding windows. A blur of three rows needs rows y - 1, y and y + 1. A thread that goes down a
// column loads each row once, adds it to the sums that need it, and writes the one that is
// complete.
//
//   out(y) = in(y - 1)            row = in(y + 1)
//          + in(y)          ->    out(y) = previous(pair) + row
//          + in(y + 1)            pair = previous(row) + row
#pragma once

#include <map>

#include "lower/plan.hpp"

namespace gaso::lower {

// `results` are those of one row, y. `leads` says how many rows below that each read is made.
// Every value is moved to the step in which its last read is made; so a sum down a column becomes
// partial sums that each take the newest row.
Routine slide_down(const ir::Function& code, const std::map<ir::Id, int>& leads,
                   std::span<const ir::Id> results);

// Makes each wide load a step early, so that the arithmetic of one row hides the wait for the next.
void load_ahead(Routine& routine);

// The row of a sliding window. It starts above the image, so it must not be taken for positive.
ir::Value sliding_row(ir::Builder& builder);

}  // namespace gaso::lower

// A plan cut into steps down the image, so that only some rows of each image are in memory at once.
//
//   out(y) = in(2y - 1) + ... + in(2y + 2)     step 0      step 1        step 2
//   in is made                                 [0, 65)     [65, 129)     [129, 192)
//   in is held                                 [0, 65)     [63, 129)     [127, 192)
//   out is made                                [0, 32)     [32, 64)      [64, 96)
//
// Every row is made once, from the top down, by the kernel and at the coordinates of a whole run.
// So the pixels are the same. What a step reads from far away, as a flip or a histogram does, is
// held whole.
#pragma once

#include <map>

#include "lower/binding.hpp"

namespace gaso::lower {

// Of one image in memory, for each step.
struct StripRows {
  std::vector<Span> made;  // They may be empty.
  std::vector<Span> held;  // They end with the last row made so far.
};

// The rows of an output that a step completes.
inline Span rows_of_step(int height, int step, int steps) {
  return {static_cast<int>(std::int64_t{height} * step / steps),
          static_cast<int>(std::int64_t{height} * (step + 1) / steps)};
}

// Whether the steps can use the memory of a whole run, where temporaries may take turns with
// theirs.
bool runs_in_strips_in_place(const Plan& plan);

// For the first input, which is made up to multiples of `input_rows`, and for each kernel's result.
std::map<StageId, StripRows> plan_strips(const Plan& plan, const Binding& binding,
                                         graph::Slots slots, int steps, int input_rows);

}  // namespace gaso::lower

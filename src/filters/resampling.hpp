// What a resize needs to know of one axis before any weight is computed.
#pragma once

#include "tasks/resampling.hpp"

namespace gaso::filters {

using tasks::Method;
using tasks::Resampling;

// Whether the samples are resized just as an image of their own would be.
inline bool is_plain(const Resampling& axis) {
  return axis.parts == 1 && axis.origin == axis.step - 1 && axis.from % axis.step == 0 &&
         axis.to % axis.step == 0;
}

// For these lengths, with the most taps that any output has.
Resampling between(Resampling axis, int from, int to);

// A total for whole weights that are fine enough for u8 samples, and fit in 16 bits. Every sum is
// then exact, in floats and in a GPU's dot products alike.
int whole_total(const Resampling& axis);

}  // namespace gaso::filters

// Exact division of whole numbers that may not fit in 32 bits.
#pragma once

#include <optional>

#include "ir/builder.hpp"

namespace gaso::filters {

// The float finds a number's size and the wrapped integer its last digits, which together are
// exact up to about 2^50. No estimate is needed below 2^30.
struct Whole {
  ir::Value low_bits;
  std::optional<ir::Value> estimate;
};

// The nearest f32, or close to it. Its sign, and whether it is 0, are exact.
ir::Value approximate(const Whole& number);

enum class Rounding : std::uint8_t { nearest, down };

// Rounded, with halves up, and saturated to 0..`top`. Dividing by 0 gives some such number.
ir::Value quotient(const Whole& dividend, const Whole& divisor, Rounding rounding, int top);

}  // namespace gaso::filters

#include "filters/quotient.hpp"

namespace gaso::filters {
namespace {

using ir::Value;

// a·p - b·q.
Whole difference(const Whole& a, int p, const Whole& b, Value q) {
  Whole result{a.low_bits * p - b.low_bits * q, std::nullopt};
  if (a.estimate) result.estimate = fma(*b.estimate, -to_float(q), *a.estimate * p);
  return result;
}

}  // namespace

Value approximate(const Whole& number) {
  const Value exact = to_float(number.low_bits);
  return number.estimate ? select(abs(*number.estimate) < 0x1p30, exact, *number.estimate) : exact;
}

Value quotient(const Whole& dividend, const Whole& divisor, Rounding rounding, int top) {
  // Beyond these limits the result saturates whichever way it is corrected.
  const auto limited = [top](Value ratio) { return clamp(ratio, -2, top + 2); };
  const Value scale = 1 / approximate(divisor);
  Value ratio = limited(approximate(dividend) * scale);
  if (dividend.estimate) {
    // Negative weights may have cancelled most digits of the estimate.
    const Value guess = floor(ratio);
    ratio =
        limited(fma(approximate(difference(dividend, 1, divisor, to_int(guess))), scale, guess));
  }
  // The answer is `upper` or the number before it, and the sign of a remainder says which.
  const bool nearest = rounding == Rounding::nearest;
  const Value upper = to_int(floor(ratio + (nearest ? 1 : 0.5)));
  const Whole remainder = difference(dividend, 2, divisor, upper * 2 - (nearest ? 1 : 0));
  return clamp(upper - to_int(approximate(remainder) * scale < 0), 0, top);
}

}  // namespace gaso::filters

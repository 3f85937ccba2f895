#include "ir/estimates.hpp"

#include <cmath>
#include <numbers>

#include "ir/math.hpp"

namespace gaso::ir::estimated {

Value of(Estimate function, Value x) {
  return x.builder->make({.op = Op::estimate,
                          .type = Type::f32,
                          .immediate = static_cast<int>(function),
                          .args = {x.id, none, none}});
}

Value exp(Value x) { return of(Estimate::exp2, x * std::numbers::log2e); }
Value log(Value x) { return of(Estimate::log2, x) * std::numbers::ln2; }

Value pow(Value x, Value y) {
  // Whole powers take negative numbers, and those and roots are quick as they are.
  const double power = y.constant().value_or(NAN);
  if (power == std::trunc(power) || std::abs(power) == 0.5 || power == 1.5) return ir::pow(x, y);
  return select(equal(y, 0), 1, of(Estimate::exp2, y * of(Estimate::log2, x)));
}

Value tan(Value x) {
  const Value sine = of(Estimate::sin, x);
  return sine / of(Estimate::cos, x);
}

}  // namespace gaso::ir::estimated

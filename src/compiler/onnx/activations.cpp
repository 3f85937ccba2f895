#include "onnx/activations.hpp"

#include <numbers>

#include "ir/estimates.hpp"
#include "ir/math.hpp"

namespace gaso::onnx {

ir::Value Curves::reciprocal(ir::Value x) const {
  return is_fast ? ir::estimated::of(ir::Estimate::reciprocal, x) : 1 / x;
}

ir::Value Curves::exp(ir::Value x, double factor) const {
  return is_fast ? ir::estimated::of(ir::Estimate::exp2, x * (factor * std::numbers::log2e))
                 : ir::exp(x * factor);
}

ir::Value Curves::log(ir::Value x) const { return is_fast ? ir::estimated::log(x) : ir::log(x); }

ir::Value Curves::sigmoid(ir::Value x) const { return reciprocal(exp(x, -1) + 1); }

ir::Value Curves::tanh(ir::Value x) const {
  return is_fast ? fma(reciprocal(exp(x, 2) + 1), -2, 1) : ir::tanh(x);
}

ir::Value Curves::softplus(ir::Value x) const {
  const ir::Value rest = log(exp(abs(x), -1) + 1);
  return max(x, 0) + rest;
}

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). From 20 on it is 1.
ir::Value Curves::mish(ir::Value x) const {
  const ir::Value power = exp(min(x, 20));
  const ir::Value n = power * (power + 2);
  return x * (n * reciprocal(n + 2));
}

// Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
ir::Value Curves::erf(ir::Value x) const {
  const ir::Value t = reciprocal(fma(abs(x), 0.3275911, 1));
  ir::Value sum = fma(t, -1.061405429, 1.453152027);
  for (const double term : {-1.421413741, 0.284496736, -0.254829592}) sum = fma(sum, t, term);
  const ir::Value bell = exp(x * x, -1);
  return ir::copysign(fma(sum * t, bell, 1), x);
}

}  // namespace gaso::onnx

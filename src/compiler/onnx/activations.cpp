#include "onnx/activations.hpp"

#include <numbers>

#include "ir/estimates.hpp"
#include "ir/math.hpp"

namespace gaso::onnx {
namespace {

// 1 + exp(x * factor), within 3e-7 of itself and in half the operations, since neither end matters.
ir::Value one_more_than_exp(ir::Value x, double factor) {
  constexpr double rounder = 0x1.8p23;  // Adding it leaves a whole number in the low bits.
  const ir::Value power = clamp(x * (factor * std::numbers::log2e), -120, 120);
  const ir::Value whole = power + rounder;
  const ir::Value scale =
      bitcast(ir::Type::f32, (bitcast(ir::Type::i32, whole) << 23) + (127 << 23));
  const ir::Value rest = power - (whole - rounder);
  ir::Value series = fma(rest, 0.00132186773, 0.00967170722);
  for (const double term : {0.0555089306, 0.240222379, 0.693146856, 1.0})
    series = fma(series, rest, term);
  return fma(series, scale, 1);
}

}  // namespace

ir::Value Curves::reciprocal(ir::Value x) const {
  return is_fast ? ir::estimated::of(ir::Estimate::reciprocal, x) : 1 / x;
}

ir::Value Curves::exp(ir::Value x, double factor) const {
  return is_fast ? ir::estimated::of(ir::Estimate::exp2, x * (factor * std::numbers::log2e))
                 : ir::exp(x * factor);
}

ir::Value Curves::log(ir::Value x) const { return is_fast ? ir::estimated::log(x) : ir::log(x); }

ir::Value Curves::sigmoid(ir::Value x) const {
  return reciprocal(is_fast ? exp(x, -1) + 1 : one_more_than_exp(x, -1));
}

ir::Value Curves::tanh(ir::Value x) const {
  return fma(reciprocal(is_fast ? exp(x, 2) + 1 : one_more_than_exp(x, 2)), -2, 1);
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

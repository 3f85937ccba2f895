#include "ir/bounds.hpp"

#include <algorithm>
#include <bit>

namespace gaso::ir {
namespace {

// For a function that is monotonic in each operand while the other is held.
template <class Compute>
Interval over_corners(Interval a, Interval b, Compute compute) {
  const auto [low, high] = std::minmax<double>({compute(a.low, b.low), compute(a.low, b.high),
                                                compute(a.high, b.low), compute(a.high, b.high)});
  return {low, high};
}

Interval decided(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

Interval comparison_bounds(Op op, Interval a, Interval b) {
  if (a.may_be_nan() || b.may_be_nan()) return {0, 1};
  if (op == Op::less_unsigned && (a.low < 0 || b.low < 0)) return {0, 1};
  if (op == Op::less_equal) return decided(a.high <= b.low, a.low > b.high);
  if (op == Op::equal) return decided(false, a.high < b.low || b.high < a.low);
  return decided(a.high < b.low, a.low >= b.high);
}

// NaN in the first operand gives the second.
Interval extreme_bounds(Op op, Interval a, Interval b) {
  if (b.may_be_nan()) return b;
  if (op == Op::min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Interval bitwise_bounds(Op op, Interval a, Interval b) {
  if (op == Op::bit_and && (a.low >= 0 || b.low >= 0)) {
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  }
  if (a.low < 0 || b.low < 0) return {};
  const auto largest = static_cast<std::uint64_t>(std::max(a.high, b.high));
  return {0, static_cast<double>(std::bit_ceil(largest + 1) - 1)};
}

// Before wrapping. Doubles are exact as far as an i32 goes.
Interval integer_bounds(Op op, Interval a, Interval b) {
  switch (op) {
    case Op::add:
      return {a.low + b.low, a.high + b.high};
    case Op::sub:
      return {a.low - b.high, a.high - b.low};
    case Op::mul:
      return over_corners(a, b, [](double p, double q) { return p * q; });
    case Op::floor_div:
      return {std::floor(a.low / b.low), std::floor(a.high / b.low)};
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return bitwise_bounds(op, a, b);
    case Op::shift_right:
      return hull(a, {0, 0});
    case Op::shift_right_unsigned:
      if (a.low >= 0) return {0, a.high};
      return b.within(1, 31) ? Interval{0, std::exp2(32 - b.low) - 1} : Interval{};
    case Op::div_signed:
      return b.low >= 0 ? hull(a, {0, 0}) : Interval{};
    case Op::div_unsigned:
      return a.low >= 0 ? Interval{0, a.high} : Interval{};
    case Op::mul_high_unsigned:
      if (a.low < 0 || b.low < 0) return {};
      return {0, std::floor(a.high * b.high * 0x1p-32)};
    case Op::to_int:
      return {std::trunc(std::clamp(a.low, -0x1p31, 0x1p31 - 1)),
              std::trunc(std::clamp(a.high, -0x1p31, 0x1p31 - 1))};
    case Op::float_to_half:
      return {0, 65535};
    default:
      return {};
  }
}

// Rounding is monotonic, so the operation itself, in floats, on the corners gives exact bounds.
Interval float_bounds(Op op, Interval a, Interval b, Interval c) {
  const auto each = [&](auto compute) {
    return Interval{compute(static_cast<float>(a.low)), compute(static_cast<float>(a.high))};
  };
  switch (op) {
    case Op::add:
      return over_corners(a, b, [](float p, float q) { return p + q; });
    case Op::sub:
      return over_corners(a, b, [](float p, float q) { return p - q; });
    case Op::mul:
      return over_corners(a, b, [](float p, float q) { return p * q; });
    case Op::div:
      if (b.low <= 0 && b.high >= 0) return {};
      return over_corners(a, b, [](float p, float q) { return p / q; });
    case Op::fma: {
      const auto with = [&](float addend) {
        return over_corners(a, b, [&](float p, float q) { return std::fma(p, q, addend); });
      };
      return hull(with(static_cast<float>(c.low)), with(static_cast<float>(c.high)));
    }
    case Op::negate:
      return {-a.high, -a.low};
    case Op::abs:
      return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
    case Op::sqrt:
      return a.low < 0 ? Interval{} : each([](float p) { return std::sqrt(p); });
    case Op::floor:
      return each([](float p) { return std::floor(p); });
    case Op::round_even:
      return each([](float p) { return std::nearbyint(p); });
    case Op::to_float:
      return each([](float p) { return p; });
    case Op::unsigned_to_float:
      return {0, 0x1p32};
    default:
      return {};
  }
}

bool is_magnitude(const Function& function, const Node& node) {
  if (node.op != Op::max || node.type != Type::i32) return false;
  const Node& negated = function[node.args[1]];
  return negated.op == Op::mul && negated.args[0] == node.args[0] &&
         function.bounds[negated.args[1]].within(-1, -1);
}

}  // namespace

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Interval intersection(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

Interval derive_bounds(const Function& function, const Node& node) {
  const auto operand = [&](int index) {
    return node.args[index] == none ? Interval{0, 0} : function.bounds[node.args[index]];
  };
  Interval a = operand(0);
  Interval b = operand(1);
  const Interval c = operand(2);
  // A square, and the larger of an integer and its negative, are those of its magnitude.
  const bool is_square = (node.op == Op::mul || node.op == Op::fma) && node.args[0] == node.args[1];
  if (a.finite() && (is_square || (is_magnitude(function, node) && a.low > INT32_MIN)))
    a = b = float_bounds(Op::abs, a, b, c);
  switch (node.op) {
    case Op::select:
      return hull(b, c);
    case Op::min:
    case Op::max:
      return extreme_bounds(node.op, a, b);
    case Op::min_number:
      return extreme_bounds(Op::min, a, b);
    case Op::max_number:
      return extreme_bounds(Op::max, a, b);
    case Op::less:
    case Op::less_equal:
    case Op::less_unsigned:
    case Op::equal:
      return comparison_bounds(node.op, a, b);
    default:
      break;
  }
  const Interval widest = Interval::of(node.type);
  if (node.type == Type::f32) {
    if (!a.finite() || !b.finite() || !c.finite()) return widest;
    const Interval bounds = float_bounds(node.op, a, b, c);
    return bounds.finite() ? bounds : widest;
  }
  const Interval bounds = integer_bounds(node.op, a, b);
  return bounds.within(widest.low, widest.high) ? bounds : widest;
}

}  // namespace gaso::ir

#include "base/error.hpp"
#include "ir/builder.hpp"

namespace gaso::ir {
namespace {

bool is_value(const Operand& operand) { return operand.value.builder != nullptr; }

Value beside(Value other, const Operand& operand) {
  if (is_value(operand)) return operand.value;
  ensure(other.builder != nullptr, "an operation on literals alone");
  return other.builder->constant(other.type(), operand.literal);
}

Value binary(Op op, const Operand& a, const Operand& b) {
  const Value first = beside(b.value, a);
  const Value second = beside(first, b);
  ensure(first.builder == second.builder && first.type() == second.type(),
         "operands differ in type or builder");
  return first.builder->apply(op, first, second);
}

Value unary(Op op, Value a) { return a.builder->apply(op, a); }

Value hinted(int hint, Value condition, Value a, Value b) {
  return condition.builder->make(
      {.op = Op::select, .type = a.type(), .immediate = hint, .args = {condition.id, a.id, b.id}});
}

}  // namespace

Value operator+(Operand a, Operand b) { return binary(Op::add, a, b); }
Value operator-(Operand a, Operand b) { return binary(Op::sub, a, b); }
Value operator*(Operand a, Operand b) { return binary(Op::mul, a, b); }
Value operator/(Operand a, Operand b) { return binary(Op::div, a, b); }
Value operator-(Value a) { return a.type() == Type::f32 ? unary(Op::negate, a) : a * -1; }
Value operator<(Operand a, Operand b) { return binary(Op::less, a, b); }
Value operator<=(Operand a, Operand b) { return binary(Op::less_equal, a, b); }
Value operator>(Operand a, Operand b) { return b < a; }
Value operator>=(Operand a, Operand b) { return b <= a; }
Value operator&(Operand a, Operand b) { return binary(Op::bit_and, a, b); }
Value operator|(Operand a, Operand b) { return binary(Op::bit_or, a, b); }
Value operator^(Operand a, Operand b) { return binary(Op::bit_xor, a, b); }
Value operator!(Value a) { return a ^ a.builder->boolean(true); }
Value operator<<(Operand a, Operand b) { return binary(Op::shift_left, a, b); }
Value operator>>(Operand a, Operand b) { return binary(Op::shift_right, a, b); }

Value equal(Operand a, Operand b) { return binary(Op::equal, a, b); }
Value min(Operand a, Operand b) { return binary(Op::min, a, b); }
Value max(Operand a, Operand b) { return binary(Op::max, a, b); }
Value clamp(Value a, Operand low, Operand high) { return min(max(a, low), high); }
Value abs(Value a) { return a.type() == Type::f32 ? unary(Op::abs, a) : max(a, -a); }
Value sqrt(Value a) { return unary(Op::sqrt, a); }
Value floor(Value a) { return unary(Op::floor, a); }
Value floor_div(Value a, int divisor) { return binary(Op::floor_div, a, divisor); }

Value floor_mod(Value a, int divisor) {
  const Value remainder = a - floor_div(a, divisor) * divisor;
  // The clamp changes nothing but the bounds, which a difference loses.
  return (divisor & (divisor - 1)) == 0 && !remainder.constant() ? a & (divisor - 1)
                                                                 : clamp(remainder, 0, divisor - 1);
}

Value select(Value condition, Operand a, Operand b) {
  const Value first = beside(b.value, a);
  return condition.builder->apply(Op::select, condition, first, beside(first, b));
}

Value select_seldom(Value condition, Value a, Value b) {
  return hinted(seldom_true, condition, a, b);
}

Value select_near_window(Value condition, Value a, Value b) {
  return hinted(near_window, condition, a, b);
}

Value select_within_sides(Value condition, Value a, Value b) {
  return hinted(within_sides, condition, a, b);
}

Value fma(Operand a, Operand b, Operand c) {
  const Value any = is_value(a) ? a.value : beside(c.value, is_value(b) ? b : c);
  const Value first = beside(any, a);
  const Value second = beside(any, b);
  return any.builder->apply(Op::fma, first, second, beside(any, c));
}

std::array<float, 2> reciprocal_parts(double divisor) {
  const double reciprocal = 1 / divisor;
  // Rounded towards zero, so that both parts have one sign and infinities do not cancel.
  auto high = static_cast<float>(reciprocal);
  if (std::abs(high) > std::abs(reciprocal)) high = std::nextafter(high, 0.0F);
  return {high, static_cast<float>(reciprocal - high)};
}

Value divide_by_constant(Value a, double divisor) {
  const double reciprocal = 1 / divisor;
  if (a.constant() || !(std::abs(reciprocal) > 0x1p-60 && std::abs(reciprocal) < 0x1p60)) {
    return a / divisor;
  }
  const auto [high, low] = reciprocal_parts(divisor);
  return low == 0 ? a * high : fma(a, high, a * low);
}

Value to_float(Value a) {
  if (a.type() == Type::boolean) return select(a, a.builder->real(1), 0);
  return a.type() == Type::f32 ? a : unary(Op::to_float, a);
}

Value to_int(Value a) {
  if (a.type() == Type::boolean) return select(a, a.builder->integer(1), 0);
  return a.type() == Type::i32 ? a : unary(Op::to_int, a);
}

Value bitcast(Type type, Value a) { return a.type() == type ? a : unary(Op::bitcast, a); }
Value round_to_half(Value a) { return unary(Op::half_to_float, unary(Op::float_to_half, a)); }

}  // namespace gaso::ir

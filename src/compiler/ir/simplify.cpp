#include "ir/simplify.hpp"

#include <bit>

#include "base/arithmetic.hpp"

namespace gaso::ir {
namespace {

using Found = std::optional<Value>;

bool is(Value value, double number) { return value.constant() == number; }
bool has_constant(Value value, Op op) { return value.op() == op && value.arg(1).constant(); }
int integer_of(Value constant) { return constant.node().immediate; }

// Whether the value is what unbounded integers would give.
bool never_wraps(Value value) { return value.bounds().within(-0x1p31 + 1, 0x1p31 - 2); }

bool commutes(const Node& node) {
  switch (node.op) {
    case Op::add:
    case Op::mul:
    case Op::fma:
    case Op::equal:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return true;
    case Op::min:
    case Op::max:
      return node.type == Type::i32;
    default:
      return false;
  }
}

Found integer_sum(Value a, Value b) {
  if (is(b, 0)) return a;
  if (b.op() == Op::sub && b.arg(1).same_as(a)) return b.arg(0);
  if (has_constant(a, Op::add)) {
    return b.constant() ? a.arg(0) + (a.arg(1) + b) : (a.arg(0) + b) + a.arg(1);
  }
  if (has_constant(b, Op::add)) return (a + b.arg(0)) + b.arg(1);
  return {};
}

Found integer_difference(Value a, Value b) {
  if (a.same_as(b)) return a.builder->integer(0);
  if (a.constant() || b.constant()) return a + b * -1;
  if (a.op() == Op::add && a.arg(0).same_as(b)) return a.arg(1);
  if (has_constant(a, Op::add)) return (a.arg(0) - b) + a.arg(1);
  if (has_constant(b, Op::add)) return (a - b.arg(0)) - b.arg(1);
  return {};
}

Found integer_product(Value a, Value b) {
  if (!b.constant()) return {};
  if (is(b, 1)) return a;
  if (has_constant(a, Op::mul)) return a.arg(0) * (a.arg(1) * b);
  if (has_constant(a, Op::add)) return a.arg(0) * b + a.arg(1) * b;
  return {};
}

// (k·d·v + c) / d is k·v + c / d: a tile's scaled coordinates fall into fixed phases.
Found integer_quotient(Value a, int divisor) {
  if (divisor == 1) return a;
  const bool has_offset = has_constant(a, Op::add);
  const Value term = has_offset ? a.arg(0) : a;
  if (!never_wraps(term) || !never_wraps(a)) return {};
  if (term.op() == Op::add && (!has_offset || integer_of(a.arg(1)) % divisor == 0)) {
    // A row's number times its width, plus a column, gives the row's number back.
    const Value rows = term.arg(0);
    const bool splits = has_constant(rows, Op::mul) && is(rows.arg(1), divisor) &&
                        never_wraps(rows) && term.arg(1).bounds().within(0, divisor - 1);
    if (splits) return has_offset ? rows.arg(0) + floor_div(a.arg(1), divisor) : rows.arg(0);
  }
  if (!has_constant(term, Op::mul)) return {};
  const int factor = integer_of(term.arg(1));
  if (factor % divisor != 0) return {};
  const int offset = has_offset ? gaso::floor_div(integer_of(a.arg(1)), divisor) : 0;
  const int scale = factor / divisor;
  return term.arg(0) * scale + offset;
}

Found shift(Op op, Value a, Value count) {
  if (!count.constant()) return {};
  const int bits = integer_of(count) & 31;
  if (bits == 0) return a;
  if (bits == 31) return {};
  if (op == Op::shift_left) return a * (1 << bits);
  if (op == Op::shift_right || a.bounds().low >= 0) return floor_div(a, 1 << bits);
  return {};
}

Found bitwise(Op op, Value a, Value b) {
  const double all_set = a.type() == Type::boolean ? 1 : -1;
  if (a.same_as(b)) return op == Op::bit_xor ? a.builder->constant(a.type(), 0) : a;
  if (!b.constant()) return {};
  if (has_constant(a, op)) {
    return a.builder->apply(op, a.arg(0), a.builder->apply(op, a.arg(1), b));
  }
  if (is(b, 0)) return op == Op::bit_and ? b : a;
  if (is(b, all_set) && op != Op::bit_xor) return op == Op::bit_and ? a : b;
  const bool is_mask = std::has_single_bit(static_cast<std::uint32_t>(integer_of(b)) + 1);
  if (op != Op::bit_and || !is_mask) return {};
  if (a.bounds().within(0, integer_of(b))) return a;
  // A row's number times its width, plus a column, gives the column back.
  const auto is_masked_off = [&](Value term) {
    const Value factor = has_constant(term, Op::mul) ? term.arg(1) : term;
    return factor.constant() && (integer_of(factor) & integer_of(b)) == 0;
  };
  for (int side = 0; side < 2 && a.op() == Op::add; ++side) {
    if (is_masked_off(a.arg(side))) return a.arg(1 - side) & b;
  }
  return {};
}

Found extreme(Op op, Value a, Value b) {
  if (a.same_as(b)) return a;
  const Interval first = a.bounds();
  const Interval second = b.bounds();
  if (first.may_be_nan() || second.may_be_nan()) return {};
  // A tie gives b, and the only equal values with different bits are the zeros of floats.
  const auto first_wins = [&](double lower, double higher) {
    return lower < higher || (lower == higher && (lower != 0 || a.type() == Type::i32));
  };
  if (op == Op::min ? first_wins(first.high, second.low) : first_wins(second.high, first.low)) {
    return a;
  }
  if (op == Op::min ? second.high <= first.low : first.high <= second.low) return b;
  return {};
}

Found selection(Value condition, Value a, Value b) {
  if (condition.constant()) return is(condition, 0) ? b : a;
  if (a.same_as(b)) return a;
  if (has_constant(condition, Op::bit_xor)) return select(condition.arg(0), b, a);
  const auto repeats = [&](Value v) { return v.op() == Op::select && v.arg(0).same_as(condition); };
  if (repeats(a)) return select(condition, a.arg(1), b);
  if (repeats(b)) return select(condition, a, b.arg(2));
  if (a.type() != Type::boolean) return {};
  if (a.constant()) return is(a, 0) ? (!condition) & b : condition | b;
  if (b.constant()) return is(b, 0) ? condition & a : (!condition) | a;
  return {};
}

bool never_negative_zero(Value value, int depth = 4) {
  const Interval bounds = value.bounds();
  if (bounds.low > 0 || bounds.high < 0 || value.op() == Op::to_float || value.op() == Op::abs) {
    return true;
  }
  if (depth == 0) return false;
  const auto holds = [&](int index) { return never_negative_zero(value.arg(index), depth - 1); };
  const auto positive_product = [&] {
    return value.arg(0).bounds().low >= 0 && value.arg(1).bounds().low > 0 && holds(0);
  };
  if (value.op() == Op::add) return holds(0) || holds(1);
  if (value.op() == Op::mul) return positive_product();
  return value.op() == Op::fma && value.arg(2).bounds().low >= 0 && positive_product();
}

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 120;
}

Found on_floats(Op op, Value a, Value b, Value c) {
  switch (op) {
    case Op::add:
      if (is(b, 0) && (std::signbit(*b.constant()) || never_negative_zero(a))) return a;
      return {};
    case Op::sub:
      return b.constant() ? Found(a + -b) : Found();
    case Op::mul:
      return is(b, 1) ? Found(a) : Found();
    case Op::div:
      return b.constant() && is_power_of_two(*b.constant()) ? Found(a * (1 / b)) : Found();
    case Op::fma:
      return is(b, 1) ? Found(a + c) : Found();
    case Op::negate:
      return a.op() == Op::negate ? Found(a.arg(0)) : Found();
    case Op::floor:
    case Op::round_even:
      return a.op() == Op::to_float || a.op() == Op::floor ? Found(a) : Found();
    case Op::to_int:
      if (a.op() == Op::to_float && a.arg(0).bounds().within(-0x1p24, 0x1p24)) return a.arg(0);
      if (a.op() == Op::floor && a.arg(0).bounds().low >= 0) return to_int(a.arg(0));
      return {};
    case Op::float_to_half:
      if (a.op() == Op::half_to_float && a.arg(0).bounds().within(0, 65535)) return a.arg(0);
      return {};
    default:
      return {};
  }
}

Found on_integers(Op op, Value a, Value b) {
  switch (op) {
    case Op::add:
      return integer_sum(a, b);
    case Op::sub:
      return integer_difference(a, b);
    case Op::mul:
      return integer_product(a, b);
    case Op::floor_div:
      ensure(b.constant() > 0, "floor_div needs a positive constant");
      return integer_quotient(a, integer_of(b));
    case Op::div_signed:
    case Op::div_unsigned:
      if (b.constant() > 0 && a.bounds().low >= 0) return floor_div(a, integer_of(b));
      return {};
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned:
      return shift(op, a, b);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return bitwise(op, a, b);
    case Op::less:
    case Op::less_equal:
    case Op::equal:
      return a.same_as(b) ? Found(a.builder->boolean(op != Op::less)) : Found();
    case Op::unsigned_to_float:
      return a.bounds().low >= 0 ? Found(to_float(a)) : Found();
    default:
      return {};
  }
}

}  // namespace

std::optional<Value> simplify(Builder& builder, const Node& node) {
  if (node.op == Op::to_int && node.immediate != 0) return {};  // Another node would lose its mark.
  const Value a{&builder, node.args[0]};
  const Value b{&builder, node.args[1]};
  const Value c{&builder, node.args[2]};
  if (commutes(node) && a.constant() && !b.constant()) return builder.apply(node.op, b, a, c);
  if (node.op == Op::select) return selection(a, b, c);
  if (node.op == Op::min || node.op == Op::max) return extreme(node.op, a, b);
  if (node.op == Op::bitcast && a.op() == Op::bitcast) return a.arg(0);
  return a.type() == Type::f32 ? on_floats(node.op, a, b, c) : on_integers(node.op, a, b);
}

}  // namespace gaso::ir

// Operators, comparisons and conversions.
#include <functional>
#include <limits>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Op;
using ir::Value;

// GLSL leaves `%` of negative numbers open. This is C's, which glslang also uses for constants.
Value remainder(Op division, Value a, Value b) {
  const double divisor = b.constant().value_or(0);
  if (divisor > 0 && a.bounds().low >= 0) return ir::floor_mod(a, static_cast<int>(divisor));
  return a - apply(division, a, b) * b;
}

// A value as another plus a constant, where that sum cannot wrap.
std::pair<Value, double> split_sum(Value a) {
  const bool is_sum =
      a.op() == Op::add && a.arg(1).constant() && a.bounds().within(-0x1p30, 0x1p30);
  return is_sum ? std::pair(a.arg(0), *a.arg(1).constant()) : std::pair(a, 0.0);
}

// Folds `x + 1 < x + 2`, which lets a loop from `x - 1` to `x + 1` be unrolled.
template <class Compare>
Value compare_integers(Value a, Value b) {
  const auto [a_base, a_offset] = split_sum(a);
  const auto [b_base, b_offset] = split_sum(b);
  return a_base.same_as(b_base) ? a.builder->boolean(Compare()(a_offset, b_offset))
                                : Compare()(a, b);
}

Value below(Value a, Value b) { return apply(Op::less_unsigned, a, b); }

// Saturates above. Negative numbers wrap, as they would by way of an int.
Value to_unsigned(Value a) {
  constexpr double top_bit = 0x1p31;
  return ir::select(a >= top_bit, ir::to_int(a - top_bit) ^ -top_bit, ir::to_int(a));
}

Value reduce(Op op, const ir::Values& values) {
  Value result = values[0];
  for (const Value value : std::span(values).subspan(1)) result = apply(op, result, value);
  return result;
}

}  // namespace

Result translate_arithmetic(Context& context, const Instruction& instruction) {
  const auto operand = [&](int index) -> auto& { return context.operand(instruction, index); };
  const auto unary = [&](const auto& function) { return each(function, operand(0)); };
  const auto binary = [&](const auto& function) { return each(function, operand(0), operand(1)); };
  switch (instruction.op) {
    case spv::OpFAdd:
      return binary(add);
    case spv::OpIAdd:
      return binary(std::plus());
    case spv::OpFSub:
    case spv::OpISub:
      return binary(std::minus());
    case spv::OpFMul:
    case spv::OpIMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
      return binary(std::multiplies());
    case spv::OpFDiv:
      return binary(divide);
    case spv::OpFMod:
      return binary([](Value a, Value b) { return a - b * ir::floor(divide(a, b)); });
    case spv::OpFNegate:
      return unary(std::negate());
    case spv::OpSNegate:
      return unary([](Value a) { return 0 - a; });
    case spv::OpSDiv:
      return binary(std::bind_front(apply, Op::div_signed));
    case spv::OpUDiv:
      return binary(std::bind_front(apply, Op::div_unsigned));
    case spv::OpSMod:
      return binary(std::bind_front(remainder, Op::div_signed));
    case spv::OpUMod:
      return binary(std::bind_front(remainder, Op::div_unsigned));

    case spv::OpFOrdEqual:
    case spv::OpIEqual:
      return binary(ir::equal);
    case spv::OpFUnordNotEqual:
    case spv::OpINotEqual:
      return binary([](Value a, Value b) { return !ir::equal(a, b); });
    case spv::OpFOrdLessThan:
      return binary(std::less());
    case spv::OpSLessThan:
      return binary(compare_integers<std::less<>>);
    case spv::OpFOrdLessThanEqual:
      return binary(std::less_equal());
    case spv::OpSLessThanEqual:
      return binary(compare_integers<std::less_equal<>>);
    case spv::OpFOrdGreaterThan:
      return binary(std::greater());
    case spv::OpSGreaterThan:
      return binary(compare_integers<std::greater<>>);
    case spv::OpFOrdGreaterThanEqual:
      return binary(std::greater_equal());
    case spv::OpSGreaterThanEqual:
      return binary(compare_integers<std::greater_equal<>>);
    case spv::OpULessThan:
      return binary(below);
    case spv::OpULessThanEqual:
      return binary([](Value a, Value b) { return !below(b, a); });
    case spv::OpUGreaterThan:
      return binary([](Value a, Value b) { return below(b, a); });
    case spv::OpUGreaterThanEqual:
      return binary([](Value a, Value b) { return !below(a, b); });
    case spv::OpIsNan:
      return unary([](Value a) { return !ir::equal(a, a); });
    case spv::OpIsInf:
      return unary([](Value a) { return ir::abs(a) > std::numeric_limits<float>::max(); });

    case spv::OpLogicalAnd:
      return binary(std::bit_and());
    case spv::OpLogicalOr:
      return binary(std::bit_or());
    case spv::OpLogicalNot:
      return unary(std::logical_not());
    case spv::OpLogicalNotEqual:
      return binary(std::bit_xor());
    case spv::OpLogicalEqual:
      return binary([](Value a, Value b) { return !(a ^ b); });
    case spv::OpAll:
      return ir::Values{reduce(Op::bit_and, operand(0))};
    case spv::OpAny:
      return ir::Values{reduce(Op::bit_or, operand(0))};
    case spv::OpSelect:
      return each(ir::select, operand(0), operand(1), operand(2));

    case spv::OpConvertSToF:
      return unary(ir::to_float);
    case spv::OpConvertUToF:
      return unary([](Value a) { return apply(Op::unsigned_to_float, a); });
    case spv::OpConvertFToS:
      return unary(ir::to_int);
    case spv::OpConvertFToU:
      return unary(to_unsigned);
    case spv::OpFConvert:
      return context.module.type(instruction.type).is_half ? unary(ir::round_to_half) : operand(0);
    case spv::OpBitcast: {
      if (context.module.type(instruction.type).size() != std::ssize(operand(0))) {
        context.unsupported(instruction.line, "packing float16_t");
      }
      const ir::Type type = ir_type(context.module.type(instruction.type).scalars.at(0));
      return unary(std::bind_front(ir::bitcast, type));
    }
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

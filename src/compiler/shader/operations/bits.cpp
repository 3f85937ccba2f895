// Bitwise operators, and the integer functions.
#include <spirv/unified1/GLSL.std.450.h>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Op;
using ir::Value;

Value complement(Value a) { return a ^ -1; }

// For a count from 0 to 32.
Value low_bits(Value count) { return ir::select(count >= 32, -1, (1 << count) - 1); }

Value extract_bits(Op shift, Value a, Value offset, Value count) {
  return ir::select(ir::equal(count, 0), 0, apply(shift, a << (32 - offset - count), 32 - count));
}

Value insert_bits(Value base, Value bits, Value offset, Value count) {
  const Value mask = low_bits(count) << offset;
  return (base & complement(mask)) | ((bits << offset) & mask);
}

Value reverse_bits(Value a) {
  int width = 1;
  for (const int mask : {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff}) {
    a = (shift_right_unsigned(a, width) & mask) | ((a & mask) << width);
    width *= 2;
  }
  return a;
}

Value count_bits(Value a) {
  a = a - (shift_right_unsigned(a, 1) & 0x55555555);
  a = (a & 0x33333333) + (shift_right_unsigned(a, 2) & 0x33333333);
  a = (a + shift_right_unsigned(a, 4)) & 0x0f0f0f0f;
  return shift_right_unsigned(a * 0x01010101, 24);
}

// -1 for 0.
Value highest_bit(Value a) {
  for (int width = 1; width < 32; width *= 2) a = a | shift_right_unsigned(a, width);
  return count_bits(a) - 1;
}

Value high_unsigned(Value a, Value b) { return apply(Op::mul_high_unsigned, a, b); }

Value high_signed(Value a, Value b) {
  return high_unsigned(a, b) - ((a >> 31) & b) - ((b >> 31) & a);
}

Value borrow(Value a, Value b) {
  return ir::select(apply(Op::less_unsigned, a, b), a.builder->integer(1), 0);
}

}  // namespace

Result translate_bits(Context& context, const Instruction& instruction) {
  const auto operand = [&](int index) -> auto& { return context.operand(instruction, index); };
  const auto binary = [&](const auto& function) { return each(function, operand(0), operand(1)); };
  const auto direct = [&](Op op) { return binary(std::bind_front(apply, op)); };
  const auto extract = [&](Op shift) {
    return each(std::bind_front(extract_bits, shift), operand(0), operand(1), operand(2));
  };
  switch (instruction.op) {
    case spv::OpBitwiseAnd:
      return direct(Op::bit_and);
    case spv::OpBitwiseOr:
      return direct(Op::bit_or);
    case spv::OpBitwiseXor:
      return direct(Op::bit_xor);
    case spv::OpShiftLeftLogical:
      return direct(Op::shift_left);
    case spv::OpShiftRightArithmetic:
      return direct(Op::shift_right);
    case spv::OpShiftRightLogical:
      return direct(Op::shift_right_unsigned);
    case spv::OpNot:
      return each(complement, operand(0));
    case spv::OpBitFieldSExtract:
      return extract(Op::shift_right);
    case spv::OpBitFieldUExtract:
      return extract(Op::shift_right_unsigned);
    case spv::OpBitFieldInsert:
      return each(insert_bits, operand(0), operand(1), operand(2), operand(3));
    case spv::OpBitReverse:
      return each(reverse_bits, operand(0));
    case spv::OpBitCount:
      return each(count_bits, operand(0));
    case spv::OpIAddCarry:
      return concatenate(direct(Op::add),
                         binary([](Value a, Value b) { return borrow(a + b, a); }));
    case spv::OpISubBorrow:
      return concatenate(direct(Op::sub), binary(borrow));
    case spv::OpUMulExtended:
      return concatenate(direct(Op::mul), binary(high_unsigned));
    case spv::OpSMulExtended:
      return concatenate(direct(Op::mul), binary(high_signed));
    default:
      return std::nullopt;
  }
}

Result translate_bits(const BuiltIn& call) {
  const ir::Values& first = call.arguments[0];
  switch (call.function) {
    case GLSLstd450FindILsb:
      return each([](Value a) { return highest_bit(a & (0 - a)); }, first);
    case GLSLstd450FindSMsb:
      return each([](Value a) { return highest_bit(a ^ (a >> 31)); }, first);
    case GLSLstd450FindUMsb:
      return each(highest_bit, first);
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

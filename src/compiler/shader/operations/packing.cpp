// Vectors packed into one uint, first component lowest, and the dot products of integers.
#include <spirv/unified1/GLSL.std.450.h>

#include <bit>

#include "base/error.hpp"
#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Op;
using ir::Value;

Value pack(const ir::Values& fields) {
  const int width = 32 / static_cast<int>(fields.size());
  Value word = fields[0].builder->integer(0);
  for (int i = 0; i < std::ssize(fields); ++i) {
    word = word | ((fields[i] & ((1 << width) - 1)) << (i * width));
  }
  return word;
}

// How far a product shifts its first operand, or else 0.
int left_shift_of(Value word) {
  if (word.op() != Op::mul || !word.arg(1).constant()) return 0;
  const auto factor = static_cast<std::uint32_t>(word.arg(1).node().immediate);
  return std::has_single_bit(factor) ? std::countr_zero(factor) : 0;
}

std::uint32_t possible_bits(Value word, int depth = 8) {
  if (word.constant()) return word.node().immediate;
  if (depth > 0 && word.op() == Op::bit_or)
    return possible_bits(word.arg(0), depth - 1) | possible_bits(word.arg(1), depth - 1);
  if (depth > 0 && left_shift_of(word) > 0)
    return possible_bits(word.arg(0), depth - 1) << left_shift_of(word);
  if (word.bounds().low < 0) return ~0U;
  return std::bit_ceil(static_cast<std::uint32_t>(word.bounds().high) + 1) - 1;
}

// It looks through the packing of a word, so a field that was just packed is the value put in.
Value field_of(Value word, int low, int width, bool is_signed) {
  while (true) {
    const std::uint32_t mask = ((1U << width) - 1) << low;
    const auto is_clear = [&](int side) { return (possible_bits(word.arg(side)) & mask) == 0; };
    const bool keeps_field = word.op() == Op::bit_and && word.arg(1).constant() &&
                             (possible_bits(word.arg(1)) & mask) == mask;
    if (keeps_field || (word.op() == Op::bit_or && is_clear(1))) {
      word = word.arg(0);
    } else if (word.op() == Op::bit_or && is_clear(0)) {
      word = word.arg(1);
    } else if (const int shift = left_shift_of(word); shift > 0 && shift <= low) {
      low -= shift;
      word = word.arg(0);
    } else {
      break;
    }
  }
  const int least = is_signed ? -(1 << (width - 1)) : 0;
  if (low == 0 && word.bounds().within(least, least + (1 << width) - 1)) return word;
  const Value top = word << (32 - width - low);
  return is_signed ? top >> (32 - width) : shift_right_unsigned(top, 32 - width);
}

ir::Values unpack(Value word, int width, bool is_signed) {
  ir::Values fields;
  for (int low = 0; low < 32; low += width) fields.push_back(field_of(word, low, width, is_signed));
  return fields;
}

int full_scale_of(int width, bool is_signed) { return (1 << (is_signed ? width - 1 : width)) - 1; }

ir::Values pack_levels(const ir::Values& levels, bool is_signed) {
  const int scale = full_scale_of(32 / static_cast<int>(levels.size()), is_signed);
  const auto field = [&](Value level) {
    return ir::to_int(apply(Op::round_even, ir::clamp(level, is_signed ? -1 : 0, 1) * scale));
  };
  return {pack(each(field, levels))};
}

ir::Values unpack_levels(Value word, int width, bool is_signed) {
  const auto level = [&](Value field) {
    return ir::max(ir::divide_by_constant(ir::to_float(field), full_scale_of(width, is_signed)),
                   -1);
  };
  return each(level, unpack(word, width, is_signed));
}

Value saturated_sum(Value a, Value b, bool is_signed) {
  const Value sum = a + b;
  if (!is_signed) return ir::select(apply(Op::less_unsigned, sum, a), -1, sum);
  return ir::select(((a ^ sum) & (b ^ sum)) < 0, (a >> 31) ^ 0x7fffffff, sum);
}

// The shader declares the instruction itself, so glslang has not checked its types.
bool is_proper_dot(const Module& module, const Instruction& instruction, std::size_t count) {
  const auto integers_in = [](const Type& type) {
    const bool is_plain = type.kind == spv::OpTypeInt || type.kind == spv::OpTypeVector;
    return is_plain && ir_type(type.scalars[0]) == ir::Type::i32 ? type.size() : 0;
  };
  const auto operands = instruction.operands;
  const auto length_of = [&](std::size_t index) {
    return integers_in(module.type_of(operands[index]));
  };
  if (operands.size() < count || integers_in(module.type(instruction.type)) != 1) return false;
  const int length = length_of(0);
  if (length == 0 || length_of(1) != length || (count == 3 && length_of(2) != 1)) return false;
  if (length > 1) return operands.size() == count;
  return operands.size() == count + 1 &&
         operands.back() == spv::PackedVectorFormatPackedVectorFormat4x8Bit;
}

}  // namespace

Result translate_packing(Context& context, const Instruction& instruction) {
  const spv::Op op = instruction.op;
  if (op < spv::OpSDot || op > spv::OpSUDotAccSat) return std::nullopt;
  const bool accumulates = op >= spv::OpSDotAccSat;
  if (!is_proper_dot(context.module, instruction, accumulates ? 3 : 2)) {
    context.source.reject(
        instruction.line,
        fmt::format(
            "this dot product must give one integer, from two integer vectors of one length "
            "or two packed integers{}; packed ones need a last argument of 0, declared "
            "as spirv_literal",
            accumulates ? ", and an integer to add" : ""));
  }
  const bool is_signed = op != spv::OpUDot && op != spv::OpUDotAccSat;
  const auto factors = [&](int index, bool has_sign) {
    const ir::Values& given = context.operand(instruction, index);
    return given.size() == 1 ? unpack(given[0], 8, has_sign) : given;
  };
  Value sum = context.builder.integer(0);
  for (const Value product : each(std::bind_front(apply, Op::mul), factors(0, is_signed),
                                  factors(1, op == spv::OpSDot || op == spv::OpSDotAccSat))) {
    sum = sum + product;
  }
  if (accumulates) sum = saturated_sum(sum, context.operand(instruction, 2)[0], is_signed);
  return ir::Values{sum};
}

Result translate_packing(const BuiltIn& call) {
  const ir::Values& first = call.arguments[0];
  switch (call.function) {
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16:
      return pack_levels(first, false);
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16:
      return pack_levels(first, true);
    case GLSLstd450UnpackUnorm4x8:
      return unpack_levels(first[0], 8, false);
    case GLSLstd450UnpackUnorm2x16:
      return unpack_levels(first[0], 16, false);
    case GLSLstd450UnpackSnorm4x8:
      return unpack_levels(first[0], 8, true);
    case GLSLstd450UnpackSnorm2x16:
      return unpack_levels(first[0], 16, true);
    case GLSLstd450PackHalf2x16:
      return ir::Values{pack(each([](Value a) { return apply(Op::float_to_half, a); }, first))};
    case GLSLstd450UnpackHalf2x16:
      return each([](Value a) { return apply(Op::half_to_float, a); }, unpack(first[0], 16, false));
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

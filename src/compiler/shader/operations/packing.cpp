// Vectors packed into one uint, first component lowest.
#include <spirv/unified1/GLSL.std.450.h>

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

ir::Values unpack(Value word, int width, bool is_signed) {
  ir::Values fields;
  for (int low = 0; low < 32; low += width) {
    const Value top = word << (32 - width - low);
    fields.push_back(is_signed ? top >> (32 - width) : shift_right_unsigned(top, 32 - width));
  }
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

}  // namespace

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

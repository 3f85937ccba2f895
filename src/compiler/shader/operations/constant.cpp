// Literals. A specialisation constant keeps its default.
#include <bit>

#include "base/half.hpp"
#include "shader/operations.hpp"

namespace gaso::shader {

Result translate_constant(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder;
  switch (instruction.op) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue:
      return ir::Values{builder.boolean(true)};
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef:
      return context.zeros(instruction.type);
    case spv::OpConstant:
    case spv::OpSpecConstant: {
      const std::uint32_t bits = instruction.operands[0];
      const Type& type = context.module.type(instruction.type);
      if (type.is_half) return ir::Values{builder.real(half_to_float(bits & 0xFFFF))};
      const bool real = type.kind == spv::OpTypeFloat;
      return ir::Values{real ? builder.real(std::bit_cast<float>(bits))
                             : builder.integer(static_cast<std::int32_t>(bits))};
    }
    case spv::OpSpecConstantOp: {
      Instruction inner = instruction;
      inner.op = static_cast<spv::Op>(instruction.operands[0]);
      inner.operands = instruction.operands.subspan(1);
      Memory unused;
      translate(context, inner, unused);
      return context.values[inner.result];
    }
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

// Putting vectors, matrices, arrays and structs together, and taking them apart.
#include <algorithm>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

int offset_of(const Module& module, SpirvId composite, std::span<const std::uint32_t> indices) {
  SpirvId type = module.definitions[composite].type;
  int offset = 0;
  for (const std::uint32_t index : indices) {
    const Part part = module.part(type, static_cast<int>(index));
    type = part.type;
    offset += part.offset;
  }
  return offset;
}

}  // namespace

Result translate_composite(Context& context, const Instruction& instruction) {
  const Module& module = context.module;
  const auto operands = instruction.operands;
  const auto operand = [&](int index) -> auto& { return context.operand(instruction, index); };
  ir::Values result;
  switch (instruction.op) {
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
      return operand(0);
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case spv::OpCompositeConstruct:
      for (const SpirvId id : operands) result = concatenate(std::move(result), context.values[id]);
      return result;
    case spv::OpCompositeExtract: {
      const auto first = operand(0).begin() + offset_of(module, operands[0], operands.subspan(1));
      return ir::Values(first, first + module.type(instruction.type).size());
    }
    case spv::OpCompositeInsert:
      result = operand(1);
      std::ranges::copy(operand(0),
                        result.begin() + offset_of(module, operands[1], operands.subspan(2)));
      return result;
    case spv::OpVectorShuffle: {
      const ir::Values both = concatenate(operand(0), operand(1));
      for (const std::uint32_t index : operands.subspan(2)) result.push_back(both.at(index));
      return result;
    }
    case spv::OpVectorExtractDynamic: {
      const int last = static_cast<int>(operand(0).size()) - 1;
      return ir::Values{pick(operand(0), ir::clamp(operand(1)[0], 0, last))};
    }
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

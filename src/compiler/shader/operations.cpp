#include "shader/operations.hpp"

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "base/error.hpp"
#include "shader/compute/invocations.hpp"

namespace gaso::shader {
namespace {

Result translate_built_in(Context& context, const Instruction& instruction, Memory& memory) {
  if (instruction.op != spv::OpExtInst) return std::nullopt;
  if (instruction.operands[0] != context.module.standard_functions) {
    context.unsupported(instruction.line, "a function from a vendor's extension");
  }
  BuiltIn call{instruction.operands[1], {}, context.invocations->graph().allows_estimates()};
  for (const SpirvId id : instruction.operands.subspan(2)) {
    call.arguments.push_back(context.values[id]);
  }

  if (call.function == GLSLstd450Modf) {
    ir::Values both = *translate_common({GLSLstd450ModfStruct, call.arguments});
    const std::size_t count = both.size() / 2;
    store(context, instruction.operands[3], std::span(both).subspan(count), memory,
          instruction.line);
    both.resize(count);
    return both;
  }
  Result result = translate_common(call);
  if (!result) result = translate_geometric(call);
  if (!result) result = translate_matrix(call);
  if (!result) result = translate_bits(call);
  if (!result) result = translate_packing(call);
  if (!result) context.unsupported(instruction.line, "interpolating an input at another position");
  return result;
}

}  // namespace

void translate(Context& context, const Instruction& instruction, Memory& memory) {
  if (instruction.type != 0) {
    const std::string& unsupported = context.module.type(instruction.type).unsupported;
    // A variable is reported where it is first used, since its declaration has no line.
    if (!unsupported.empty() && instruction.op != spv::OpVariable) {
      context.unsupported(instruction.line, unsupported);
    }
  }
  Result result = translate_memory(context, instruction, memory);
  if (!result) result = translate_arithmetic(context, instruction);
  if (!result) result = translate_composite(context, instruction);
  if (!result) result = translate_built_in(context, instruction, memory);
  if (!result) result = translate_texture(context, instruction);
  if (!result) result = translate_matrix(context, instruction);
  if (!result) result = translate_bits(context, instruction);
  if (!result) result = translate_packing(context, instruction);
  if (!result) result = translate_constant(context, instruction);
  if (!result) result = translate_derivative(context, instruction);
  if (!result) {
    if (instruction.op == spv::OpAtomicCompareExchange)
      context.unsupported(instruction.line, "atomicCompSwap");
    if (instruction.op == spv::OpImageTexelPointer)
      context.unsupported(instruction.line, "an image variable");
    // SPIR-V's name is close to that of the GLSL function.
    context.unsupported(instruction.line,
                        fmt::format("the operation {}", spvOpcodeString(instruction.op)));
  }
  context.spend(1 + result->size(), instruction.line);
  if (instruction.result != 0) context.values[instruction.result] = std::move(*result);
}

}  // namespace gaso::shader

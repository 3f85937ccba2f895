// The instructions that do not branch, by family. Each function gives nothing for an instruction
// of another family, and lives in the file of its name under operations/.
#pragma once

#include <optional>

#include "shader/context.hpp"

namespace gaso::shader {

using Result = std::optional<ir::Values>;

Result translate_constant(Context& context, const Instruction& instruction);
Result translate_memory(Context& context, const Instruction& instruction, Memory& memory);
Result translate_composite(Context& context, const Instruction& instruction);
Result translate_arithmetic(Context& context, const Instruction& instruction);
Result translate_bits(Context& context, const Instruction& instruction);
Result translate_packing(Context& context, const Instruction& instruction);
Result translate_matrix(Context& context, const Instruction& instruction);
Result translate_texture(Context& context, const Instruction& instruction);
Result translate_derivative(Context& context, const Instruction& instruction);

// A call of a function of GLSL.std.450.
struct BuiltIn {
  std::uint32_t function = 0;
  std::vector<ir::Values> arguments;
  bool may_estimate = false;
};

Result translate_common(const BuiltIn& call);
Result translate_geometric(const BuiltIn& call);
Result translate_matrix(const BuiltIn& call);
Result translate_bits(const BuiltIn& call);
Result translate_packing(const BuiltIn& call);

void store(Context& context, SpirvId pointer, std::span<const ir::Value> values, Memory& memory,
           int line);

// Gives any such instruction its result, or rejects it.
void translate(Context& context, const Instruction& instruction, Memory& memory);

}  // namespace gaso::shader

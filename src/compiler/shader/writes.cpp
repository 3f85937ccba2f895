#include "shader/writes.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include "shader/compute/words.hpp"

namespace gaso::shader {
namespace {

// The pointers that an instruction may write through.
std::vector<SpirvId> targets_of(const Module& module, const Instruction& instruction) {
  const auto operands = instruction.operands;
  if (instruction.op == spv::OpStore) return {operands[0]};
  if (instruction.op == spv::OpExtInst && operands[1] == GLSLstd450Modf) return {operands[3]};
  std::vector<SpirvId> targets;
  if (instruction.op != spv::OpFunctionCall) return targets;
  for (const SpirvId argument : operands.subspan(1)) {
    const Type& type = module.type_of(argument);
    if (type.kind == spv::OpTypePointer && module.type(type.element).kind != spv::OpTypeImage) {
      targets.push_back(argument);
    }
  }
  return targets;
}

bool is_global(const Instruction& definition) {
  return definition.op == spv::OpVariable && definition.operands[0] != spv::StorageClassFunction;
}

bool is_private(const Instruction& definition) {
  return definition.op != spv::OpVariable ||
         (definition.operands[0] != spv::StorageClassWorkgroup &&
          definition.operands[0] != spv::StorageClassUniform);
}

}  // namespace

std::set<SpirvId> written_by(const Module& module, std::span<const Block> blocks) {
  std::set<SpirvId> roots;
  std::set<SpirvId> called;
  std::vector<SpirvId> pending;
  const auto scan = [&](std::span<const Block> code, bool globals_only) {
    for (const Block& block : code) {
      for (const Instruction& instruction : block.body) {
        for (const SpirvId pointer : targets_of(module, instruction)) {
          const SpirvId root = module.root_of(pointer);
          if (!is_private(module.definitions[root])) {
            roots.insert(seen_by_other_threads);
          } else if (!globals_only || is_global(module.definitions[root])) {
            roots.insert(root);
          }
        }
        if (instruction.op == spv::OpImageWrite || is_atomic(instruction.op)) {
          roots.insert(seen_by_other_threads);
        }
        if (instruction.op == spv::OpFunctionCall &&
            called.insert(instruction.operands[0]).second) {
          pending.push_back(instruction.operands[0]);
        }
      }
    }
  };
  scan(blocks, false);
  while (!pending.empty()) {
    const Function& callee = module.functions.at(pending.back());
    pending.pop_back();
    scan(callee.blocks, true);
  }
  return roots;
}

}  // namespace gaso::shader

// Variables, and pointers into them. An index out of range is clamped.
#include <algorithm>
#include <bit>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

// Up to this many constants, selects are cheaper than a read from a table.
constexpr std::size_t most_selected_constants = 4;

void step_into(Pointer& pointer, ir::Value index, int length, int stride) {
  std::vector<int> offsets;
  for (const int offset : pointer.offsets) {
    for (int i = 0; i < length; ++i) offsets.push_back(offset + i * stride);
  }
  pointer.choice = pointer.offsets.size() == 1 ? index : pointer.choice * length + index;
  pointer.offsets = std::move(offsets);
}

Pointer access(const Context& context, const Instruction& instruction) {
  const Module& module = context.module;
  const SpirvId base = instruction.operands[0];
  const Type& base_type = module.type_of(base);
  if (!base_type.unsupported.empty()) context.unsupported(instruction.line, base_type.unsupported);

  Pointer pointer = context.pointers[base];
  SpirvId type = base_type.element;
  for (const SpirvId id : instruction.operands.subspan(1)) {
    const Type& whole = module.type(type);
    ir::Value index = context.values[id][0];
    if (whole.kind != spv::OpTypeStruct) index = ir::clamp(index, 0, whole.length - 1);
    if (const auto known = index.constant()) {
      const Part part = module.part(type, static_cast<int>(*known));
      for (int& offset : pointer.offsets) offset += part.offset;
      type = part.type;
    } else {
      type = whole.element;
      step_into(pointer, index, whole.length, module.type(type).size());
    }
  }
  return pointer;
}

ir::Value look_up(Context& context, const ir::Values& constants, ir::Value index) {
  const ir::Type type = constants[0].type();
  std::vector<std::uint32_t> bits;
  for (const ir::Value constant : constants) bits.push_back(constant.node().immediate);
  auto& table = context.tables[{type, bits}];
  if (!table) {
    std::vector<float> reals(bits.size());
    std::ranges::transform(bits, reals.begin(), std::bit_cast<float, std::uint32_t>);
    table = type == ir::Type::f32
                ? ir::Table::of(reals)
                : ir::Table::of(std::vector<std::int32_t>(bits.begin(), bits.end()));
  }
  return context.builder.table(table, index);
}

ir::Value choose(Context& context, const ir::Values& options, ir::Value index) {
  const bool constants =
      std::ranges::all_of(options, [](ir::Value value) { return value.op() == ir::Op::constant; });
  const bool alike =
      std::ranges::all_of(options, [&](ir::Value value) { return value.same_as(options[0]); });
  if (constants && !alike && options.size() > most_selected_constants &&
      options[0].type() != ir::Type::boolean) {
    return look_up(context, options, index);
  }
  return pick(options, index);
}

// With a computed index, only the first possible target counts.
void check(const Context& context, const std::map<Slot, std::string>& forbidden,
           const Pointer& pointer, int size, int line) {
  for (int i = 0; i < size; ++i) {
    const auto found = forbidden.find({pointer.variable, pointer.offsets.front() + i});
    if (found != forbidden.end()) context.source.reject(line, found->second);
  }
}

ir::Values load(Context& context, const Instruction& instruction, const Memory& memory) {
  const Pointer& pointer = context.pointers[instruction.operands[0]];
  const int size = context.module.type(instruction.type).size();
  check(context, context.unreadable, pointer, size, instruction.line);
  const ir::Values& variable = memory[pointer.variable];
  if (pointer.offsets.size() == 1) {
    const auto first = variable.begin() + pointer.offsets[0];
    return {first, first + size};
  }
  context.spend(size * pointer.offsets.size(), instruction.line);
  ir::Values result;
  for (int i = 0; i < size; ++i) {
    ir::Values options;
    for (const int offset : pointer.offsets) options.push_back(variable[offset + i]);
    result.push_back(choose(context, options, pointer.choice));
  }
  return result;
}

}  // namespace

void store(Context& context, SpirvId pointer, std::span<const ir::Value> values, Memory& memory,
           int line) {
  const Type& type = context.module.type_of(pointer);
  if (!type.unsupported.empty()) context.unsupported(line, type.unsupported);
  const Pointer& target = context.pointers[pointer];
  check(context, context.unwritable, target, static_cast<int>(values.size()), line);
  context.spend(values.size() * target.offsets.size(), line);

  ir::Values& variable = memory.write(target.variable);
  for (int option = 0; option < std::ssize(target.offsets); ++option) {
    for (int i = 0; i < std::ssize(values); ++i) {
      ir::Value& scalar = variable[target.offsets[option] + i];
      scalar = target.offsets.size() == 1
                   ? values[i]
                   : ir::select(ir::equal(target.choice, option), values[i], scalar);
    }
  }
}

Result translate_memory(Context& context, const Instruction& instruction, Memory& memory) {
  switch (instruction.op) {
    case spv::OpVariable: {
      // Zeros, as WebGL promises and many shaders assume.
      ir::Values initial = instruction.operands.size() > 1
                               ? context.operand(instruction, 1)
                               : context.zeros(context.module.type(instruction.type).element);
      context.spend(initial.size(), instruction.line);
      context.pointers[instruction.result] = {memory.add(std::move(initial))};
      return ir::Values{};
    }
    case spv::OpAccessChain:
      context.pointers[instruction.result] = access(context, instruction);
      return ir::Values{};
    case spv::OpLoad:
      return load(context, instruction, memory);
    case spv::OpStore:
      store(context, instruction.operands[0], context.operand(instruction, 1), memory,
            instruction.line);
      return ir::Values{};
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader

#include "shader/compute/words.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using Rule = Write::Rule;

constexpr int widest = 4096;

constexpr auto atomic_rules = std::to_array<std::pair<spv::Op, Rule>>({
    {spv::OpAtomicExchange, Rule::store},
    {spv::OpAtomicIAdd, Rule::add},
    {spv::OpAtomicSMin, Rule::min},
    {spv::OpAtomicSMax, Rule::max},
    {spv::OpAtomicUMin, Rule::min_unsigned},
    {spv::OpAtomicUMax, Rule::max_unsigned},
    {spv::OpAtomicAnd, Rule::bit_and},
    {spv::OpAtomicOr, Rule::bit_or},
    {spv::OpAtomicXor, Rule::bit_xor},
});

auto find_rule(spv::Op op) {
  return std::ranges::find(atomic_rules, op, &std::pair<spv::Op, Rule>::first);
}

Value as_word(Value value) {
  return value.type() == ir::Type::boolean ? to_int(value) : bitcast(ir::Type::i32, value);
}

Value from_word(Value word, Scalar scalar) {
  return scalar == Scalar::boolean ? !equal(word, 0) : bitcast(ir_type(scalar), word);
}

}  // namespace

Cells cells_of_words(graph::Graph& graph, int count,
                     const std::function<Value(Value index)>& initial) {
  const int width = std::min(count, widest);
  graph::StageBuilder stage(graph, "storage", {width, ceil_div(count, width)});
  const Value x = stage.x();
  const Value word = as_word(initial(stage.y() * width + x));
  return {graph, stage.finish(ir::Values{word})};
}

void run_on_words(Context& context, const Instruction& instruction, const Path& path, Cells& cells,
                  Value first) {
  const int width = cells.size().width;
  const auto place = [&](int step) {
    const Value x = floor_mod(first + step, width);
    return std::pair(x, floor_div(first + step, width));
  };
  if (is_atomic(instruction.op)) {
    const auto [x, y] = place(0);
    return run_atomic(context, instruction, path, cells, x, y);
  }
  const bool loads = instruction.op == spv::OpLoad;
  const Type& type = context.module.type(context.module.type_of(instruction.operands[0]).element);
  context.spend(type.scalars.size(), instruction.line);
  ir::Values loaded;
  for (int step = 0; step < type.size(); ++step) {
    const auto [x, y] = place(step);
    if (loads) {
      loaded.push_back(from_word(cells.read(x, y)[0], type.scalars[step]));
    } else {
      context.count_write(instruction.line);
      const Value happens = all_hold(context.builder, path.decisions);
      const Value word = as_word(context.operand(instruction, 1)[step]);
      cells.write(*context.invocations, {Rule::store, happens, x, y, {word}});
    }
  }
  if (loads) context.values[instruction.result] = std::move(loaded);
}

bool is_atomic(spv::Op op) { return find_rule(op) != atomic_rules.end(); }

void run_atomic(Context& context, const Instruction& instruction, const Path& path, Cells& cells,
                Value x, Value y) {
  const Value value = context.operand(instruction, 3)[0];
  if (value.type() != ir::Type::i32) {
    context.unsupported(instruction.line, "an atomic operation on floats");
  }
  context.count_write(instruction.line);
  const Value happens = all_hold(context.builder, path.decisions);
  cells.write(*context.invocations, {find_rule(instruction.op)->second, happens, x, y, {value}});
  context.values[instruction.result] = {
      context.refused_if_used(instruction.line, "using the result of an atomic operation")};
}

}  // namespace gaso::shader

#include <fmt/format.h>

#include <bit>

#include "ir/ops.hpp"

namespace gaso::ir {
namespace {

std::string operand(const Function& function, Id id) {
  const Node& node = function[id];
  if (node.op != Op::constant) return fmt::format("%{}", id);
  if (node.type == Type::boolean) return node.immediate != 0 ? "true" : "false";
  if (node.type == Type::i32) return std::to_string(node.immediate);
  // The shortest text that reads back the same.
  return fmt::format("{}f", std::bit_cast<float>(node.immediate));
}

std::string detail(const Function& function, const Node& node) {
  switch (node.op) {
    case Op::uniform: {
      const Uniform& uniform = function.uniforms[node.immediate];
      if (uniform.variable.empty()) return fmt::format(" u{}", node.immediate);
      return fmt::format(" u{} ${}[{}]", node.immediate, uniform.variable, uniform.component);
    }
    case Op::table:
      return fmt::format(" t{}", node.immediate);
    case Op::texture:
      return fmt::format(" t{}.{}", node.immediate, node.channel);
    case Op::load:
    case Op::sample:
      return fmt::format(" s{}.{} {}", node.immediate, node.channel, name_of(node.border));
    case Op::read:
      return fmt::format(" b{}.{}", node.immediate, node.channel);
    case Op::read_bytes:
      return fmt::format(" p{} x{}", node.immediate, node.channel);
    case Op::permute:
      return fmt::format(" {:#06x}", node.immediate);
    case Op::loop:
    case Op::estimate:
    case Op::word:
    case Op::dot_pair:
      return fmt::format(" {}", node.immediate);
    default:
      return "";
  }
}

}  // namespace

std::string print(const Function& function) {
  std::string text;
  std::size_t indent = 2;
  for (Id id = 0; id < function.size(); ++id) {
    const Node& node = function[id];
    if (node.op == Op::constant) continue;
    if (node.op == Op::end_loop) indent -= 2;
    text.append(indent, ' ');
    text += fmt::format("%{} = {} {}{}", id, name_of(node.type), name_of(node.op),
                        detail(function, node));
    for (int index = 0; index < operand_count(node.op); ++index) {
      text += (index == 0 ? " " : ", ") + operand(function, node.args[index]);
    }
    const Interval bounds = function.bounds[id];
    const Interval widest = Interval::of(node.type);
    if (bounds.low != widest.low || bounds.high != widest.high) {
      text += fmt::format("  [{}, {}]", bounds.low, bounds.high);
    }
    text += '\n';
    if (node.op == Op::loop) indent += 2;
  }
  text += "  return";
  for (const Id result : function.results) text += " " + operand(function, result);
  return text + '\n';
}

}  // namespace gaso::ir

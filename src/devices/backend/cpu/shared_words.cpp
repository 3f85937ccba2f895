#include "backend/cpu/shared_words.hpp"

#include <algorithm>

namespace gaso::cpu {
namespace {

using ir::Op;

// Limits never move two columns further apart, or change their order. Wrapping would.
Column column_of(const ir::Function& code, ir::Id id) {
  Column column{id};
  const auto strip = [&](Op op) {
    const ir::Node& node = code[column.core];
    if (node.op != op) return ir::none;
    column.core = node.args[0];
    return node.args[1];
  };
  column.most = strip(Op::min);
  column.least = strip(Op::max);
  const ir::Node& sum = code[column.core];
  if (sum.op == Op::add && code[sum.args[1]].op == Op::constant &&
      code.bounds[column.core].within(-0x1p30, 0x1p30) &&
      code.bounds[sum.args[0]].within(-0x1p30, 0x1p30)) {
    column.offset = code[strip(Op::add)].immediate;
  }
  return column;
}

}  // namespace

SharedWords::SharedWords(const ir::Function& code, const lower::Kernel& kernel)
    : code_(code), kernel_(kernel) {
  for (const ir::Node& node : code.nodes) {
    if (node.op != Op::read) continue;
    const Column column = column_of(code, node.args[0]);
    offsets_[line_of(node, column)].insert(column.offset);
  }
}

SharedWords::Line SharedWords::line_of(const ir::Node& read, const Column& column) {
  return {read.immediate, read.args[1], column.core, column.least, column.most};
}

Column SharedWords::first_column(const ir::Node& read) const {
  const int pixels = std::max(1, 4 / kernel_.buffers[read.immediate].pixel_bytes());
  Column column = column_of(code_, read.args[0]);
  const std::set<int>& offsets = offsets_.at(line_of(read, column));
  std::int64_t first = *offsets.begin();
  while (first + pixels <= column.offset) first = *offsets.lower_bound(first + pixels);
  column.offset = static_cast<int>(first);
  return column;
}

}  // namespace gaso::cpu

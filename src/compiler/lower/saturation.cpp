#include "lower/saturation.hpp"

namespace gaso::lower {

ir::Id unclamped_float(const ir::Function& code, ir::Id sample, int top, ir::Interval reach) {
  ir::Id real = code[sample].args[0];
  for (const auto& [op, limit] : {std::pair{ir::Op::min, top}, {ir::Op::max, 0}}) {
    const auto [value, bound, unused] = code[real].args;
    if (code[real].op == op && code.bounds[bound].within(limit, limit + 0.99) &&
        code.bounds[value].within(reach.low, reach.high))
      real = value;
  }
  return real;
}

std::optional<ir::Id> unclamped_level(const ir::Function& code, ir::Id sample, int top) {
  const ir::Node& scaled = code[code[sample].args[0]];
  const auto is = [&](ir::Id id, double number) { return code.bounds[id].within(number, number); };
  if (scaled.op != ir::Op::fma || !is(scaled.args[1], top) || !is(scaled.args[2], 0.5)) return {};
  const auto is_idle_limit = [&](const ir::Node& node) {
    return (node.op == ir::Op::min || node.op == ir::Op::max) &&
           is(node.args[1], node.op == ir::Op::min ? 1 : 0) &&
           code.bounds[node.args[0]].within(-1e4, 1e4);
  };
  ir::Id level = scaled.args[0];
  while (is_idle_limit(code[level])) level = code[level].args[0];
  return level == scaled.args[0] ? std::nullopt : std::optional(level);
}

}  // namespace gaso::lower

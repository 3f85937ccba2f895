#include "lower/cpu/loop_bounds.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/bounds.hpp"
#include "ir/ops.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Interval;
using ir::Op;

void narrow(Interval& bounds, Interval more) { bounds = intersection(bounds, more); }

void derive(ir::Function& code, Id id) {
  if (code[id].type == ir::Type::i32 && ir::info_of(code[id].op).pure)
    narrow(code.bounds[id], ir::derive_bounds(code, code[id]));
}

// The value carried, if each iteration only applies one operation between it and other values.
std::optional<Interval> bounds_of_carried(const ir::Function& code, const ir::Node& carry) {
  const auto [carried, next, unused] = carry.args;
  const Op op = code[next].op;
  const Id loop = code[carried].args[1];
  const int count = code[loop].immediate;
  const bool counted = ir::ends_by_count(code, ir::parts_of(code, loop).end);
  if (count == 0 || !counted || (op != Op::add && op != Op::min && op != Op::max)) return {};

  // For each step of that chain, what it has added so far, or what it has chosen among.
  const Interval initial = code.bounds[code[carried].args[0]];
  std::map<Id, Interval> chain{{carried, op == Op::add ? Interval{0, 0} : initial}};
  for (Id id = carried + 1; id <= next; ++id) {
    for (int side = 0; side < 2 && code[id].op == op; ++side) {
      const auto before = chain.find(code[id].args[side]);
      if (before == chain.end()) continue;
      const Interval a = before->second;
      const Interval b = code.bounds[code[id].args[1 - side]];
      chain[id] = op == Op::add ? Interval{a.low + b.low, a.high + b.high} : hull(a, b);
    }
  }
  if (!chain.contains(next)) return {};
  const Interval step = chain.at(next);
  if (op != Op::add) return step;
  return hull(initial, {initial.low + count * step.low, initial.high + count * step.high});
}

}  // namespace

void tighten_loop_bounds(ir::Function& code) {
  const Interval widest = Interval::of(ir::Type::i32);
  for (Id id = 0; id < code.size(); ++id) {
    derive(code, id);
    const ir::Node& node = code[id];
    if (node.op != Op::carry || node.type != ir::Type::i32) continue;
    const std::optional<Interval> bounds = bounds_of_carried(code, node);
    if (!bounds || !bounds->within(widest.low, widest.high)) continue;
    for (const Id same : {node.args[0], node.args[1], id}) narrow(code.bounds[same], *bounds);
    for (Id later = node.args[0] + 1; later < id; ++later) derive(code, later);
  }
}

}  // namespace gaso::lower

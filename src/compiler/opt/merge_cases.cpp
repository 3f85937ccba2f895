#include <algorithm>
#include <map>

#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

constexpr Id longest = 4000;  // Keeps the recursion shallow.

std::ptrdiff_t work_on_pixels(const ir::Function& function) {
  return std::ranges::count(ir::following_from(function, {Op::load, Op::sample}), true);
}

class Merger {
 public:
  explicit Merger(Value which)
      : builder_(*which.builder),
        which_(which),
        from_pixels_(ir::following_from(builder_.function(), {Op::load, Op::sample})) {}

  // Takes a node of each case.
  Value merge(const std::vector<Id>& nodes) {
    if (const auto known = merged_.find(nodes); known != merged_.end()) return known->second;
    if (!are_alike(nodes) || std::ssize(merged_) > longest) return merged_[nodes] = chosen(nodes);
    ir::Node node = value(nodes[0]).node();
    for (int index = 0; index < ir::operand_count(node.op); ++index) {
      std::vector operands = nodes;
      for (Id& id : operands) id = value(id).arg(index).id;
      node.args[index] = merge(operands).id;
    }
    const bool loads = node.op == Op::load;
    return merged_[nodes] = builder_.make(node, loads ? value(nodes[0]).bounds() : ir::Interval{});
  }

 private:
  Value value(Id id) const { return {&builder_, id}; }

  // Samples stay apart, since a chosen coordinate could no longer be moved onto its texel.
  bool are_alike(const std::vector<Id>& nodes) const {
    const auto kind_of = [&](Id id) {
      ir::Node node = value(id).node();
      const ir::Type operand = node.args[0] == ir::none ? node.type : value(node.args[0]).type();
      node.args = {};
      return std::pair{node, operand};
    };
    const Op op = value(nodes[0]).op();
    return (op == Op::load || (ir::info_of(op).pure && op != Op::floor_div)) &&
           std::ranges::all_of(
               nodes, [&](Id id) { return from_pixels_[id] && kind_of(id) == kind_of(nodes[0]); });
  }

  // Places that lie a constant apart choose only that constant, which they then all share.
  Value chosen(const std::vector<Id>& nodes) {
    const auto split = [&](Id id) {
      const Value sum = value(id);
      const bool has_offset =
          sum.op() == Op::add && sum.type() == ir::Type::i32 && sum.arg(1).constant();
      return has_offset ? std::pair{sum.arg(0).id, *sum.arg(1).constant()} : std::pair{id, 0.0};
    };
    const auto [base, first] = split(nodes[0]);
    const bool are_near =
        value(base).type() == ir::Type::i32 &&
        std::ranges::all_of(nodes, [&, base = base](Id id) { return split(id).first == base; });
    const auto option = [&, first = first](Id id) {
      return are_near ? builder_.integer(static_cast<std::int32_t>(
                            static_cast<std::int64_t>(split(id).second - first)))
                      : value(id);
    };
    Value picked = option(nodes[0]);
    for (int index = 1; index < std::ssize(nodes); ++index)
      picked = select(equal(which_, index), option(nodes[index]), picked);
    return are_near ? value(nodes[0]) + picked : picked;
  }

  ir::Builder& builder_;
  Value which_;
  std::vector<bool> from_pixels_;
  std::map<std::vector<Id>, Value> merged_;
};

}  // namespace

std::optional<ir::Values> merge_cases(const ir::Values& values, int cases, Value which) {
  const ir::Function all = which.builder->finish(values);
  if (all.size() > longest || std::ranges::count(all.nodes, Op::loop, &ir::Node::op) > 0) return {};
  const std::size_t count = values.size() / cases;
  Merger merger(which);
  ir::Values merged;
  for (std::size_t first = 0; first < count; ++first) {
    std::vector<Id> nodes;
    for (std::size_t at = first; at < values.size(); at += count) nodes.push_back(values[at].id);
    merged.push_back(merger.merge(nodes));
  }
  constexpr int next_to_nothing = 12;
  const double share = static_cast<double>(work_on_pixels(all)) / cases;
  if (work_on_pixels(which.builder->finish(merged)) > 1.5 * share + next_to_nothing) return {};
  return merged;
}

}  // namespace gaso::opt

#include "shader/compute/threads.hpp"

#include <algorithm>
#include <map>

#include "base/arithmetic.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/linear_form.hpp"

namespace gaso::shader {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

// Uniforms of these names stand for the thread's numbers, and never reach a stage.
constexpr std::string_view group_variable = "#group";
constexpr std::string_view local_variable = "#local";

constexpr std::uint8_t on_group = 1;
constexpr std::uint8_t on_local = 2;
constexpr std::uint8_t on_data = 4;

std::uint8_t own_dependency(const ir::Function& function, const ir::Node& node) {
  if (node.op == Op::uniform) {
    const std::string& variable = function.uniforms[node.immediate].variable;
    if (variable == group_variable) return on_group;
    if (variable == local_variable) return on_local;
    return function.uniforms[node.immediate].is_literal() ? 0 : on_data;
  }
  const bool known = node.op == Op::constant || node.op == Op::table ||
                     (ir::info_of(node.op).pure && !ir::is_loop_part(node.op));
  return known ? 0 : on_data;
}

// Adds those of the nodes that `found` does not have yet.
void find_dependencies(const ir::Function& function, std::vector<std::uint8_t>& found) {
  for (auto id = static_cast<Id>(found.size()); id < function.size(); ++id) {
    std::uint8_t all = own_dependency(function, function[id]);
    for (const Id arg : function[id].args) all |= arg == ir::none ? 0 : found[arg];
    found.push_back(all);
  }
}

// Computes what differs between threads only for groups that give it new operands.
class Evaluator {
 public:
  Evaluator(const ir::Function& function, Size threads)
      : function_(function), threads_(threads), bits_(function.nodes.size()) {
    std::vector<std::uint8_t> dependencies;
    find_dependencies(function, dependencies);
    std::vector<Id> used = function.results;
    for (Id id = 0; id < function.size(); ++id) {
      const bool local = (dependencies[id] & on_local) != 0;
      (local ? for_thread_ : for_group_).push_back(id);
      if (local) std::ranges::copy(function[id].args, std::back_inserter(used));
    }
    for (const Id id : used) {
      if (id != ir::none && dependencies[id] == on_group) passed_on_.push_back(id);
    }
  }

  bool groups_differ() const { return !passed_on_.empty(); }

  // Returns all that the group's threads take from it.
  std::vector<std::uint32_t> enter_group(int x, int y) {
    compute(for_group_, {x, y});
    std::vector<std::uint32_t> key(passed_on_.size());
    std::ranges::transform(passed_on_, key.begin(), [&](Id id) { return bits_[id]; });
    return key;
  }

  std::vector<std::uint32_t> run_threads() {
    std::vector<std::uint32_t> results;
    for (int thread = 0; thread < threads_.width * threads_.height; ++thread) {
      compute(for_thread_, {thread % threads_.width, thread / threads_.width});
      for (const Id id : function_.results) results.push_back(bits_[id]);
    }
    return results;
  }

 private:
  void compute(const std::vector<Id>& nodes, std::array<int, 2> place) {
    for (const Id id : nodes) {
      const ir::Node& node = function_[id];
      const auto arg = [&](int i) { return node.args[i] == ir::none ? 0 : bits_[node.args[i]]; };
      if (node.op == Op::constant) {
        bits_[id] = node.immediate;
      } else if (node.op == Op::uniform) {
        const ir::Uniform& uniform = function_.uniforms[node.immediate];
        bits_[id] = uniform.variable.empty() ? uniform.bits : place.at(uniform.component);
      } else if (node.op == Op::table) {
        bits_[id] = function_.tables[node.immediate]->bits.at(arg(0));
      } else {
        bits_[id] = ir::compute(node, function_[node.args[0]].type, arg(0), arg(1), arg(2));
      }
    }
  }

  const ir::Function& function_;
  Size threads_;
  std::vector<std::uint32_t> bits_;
  std::vector<Id> for_group_;
  std::vector<Id> for_thread_;
  std::vector<Id> passed_on_;
};

}  // namespace

Dispatch::Dispatch(const Blocks& blocks, Size result)
    : Blocks(blocks), image(result), declared_threads(blocks.threads) {
  if (threads.height == 1 && threads.width % block.width == 0)
    threads = {block.width, threads.width / block.width};
}

Size Dispatch::groups() const {
  return {ceil_div(image.width, block.width), ceil_div(image.height, block.height)};
}

Threads::Threads(ir::Builder& builder, const Dispatch& dispatch)
    : builder_(builder), dispatch_(dispatch) {
  for (int axis = 0; axis < 2; ++axis) {
    const auto number = [&](std::string_view variable, int count) {
      return builder.uniform({ir::Type::i32, std::string(variable), axis, 2}, {0, count - 1.0});
    };
    // A lone group's number stays open too, so that a small image gets the same kind of code.
    group_[axis] = number(group_variable, std::max(dispatch.groups()[axis], 2));
    local_[axis] = number(local_variable, dispatch.threads[axis]);
  }
}

std::uint8_t Threads::dependencies_of(Value value) {
  find_dependencies(builder_.function(), dependencies_);
  return dependencies_[value.id];
}

bool Threads::is_known(Value value) { return (dependencies_of(value) & on_data) == 0; }
bool Threads::follows_group(Value value) { return (dependencies_of(value) & on_group) != 0; }
bool Threads::follows_thread(Value value) { return (dependencies_of(value) & on_local) != 0; }

bool Threads::may_differ_by_group(const ir::Values& values) const {
  return std::ranges::count(builder_.finish(values).uniforms, group_variable,
                            &ir::Uniform::variable) > 0;
}

Census Threads::census(const ir::Values& values) const { return *census(values, SIZE_MAX); }

std::optional<Census> Threads::quick_census(const ir::Values& values) const {
  // So that it serves for what follows only the group's column, or only its row.
  const Size groups = dispatch_.groups();
  return census(values, std::max({groups.width, groups.height, 64}));
}

std::optional<Census> Threads::census(const ir::Values& values, std::size_t most_kinds) const {
  const ir::Function function = builder_.finish(values);
  Evaluator evaluator(function, dispatch_.threads);
  if (!evaluator.groups_differ()) {
    evaluator.enter_group(0, 0);
    return Census{{}, {evaluator.run_threads()}};
  }
  Census census;
  std::map<std::vector<std::uint32_t>, int> by_operands;
  std::map<std::vector<std::uint32_t>, int> by_results;
  const Size groups = dispatch_.groups();
  for (int y = 0; y < groups.height; ++y) {
    for (int x = 0; x < groups.width; ++x) {
      const auto [seen, is_new] = by_operands.try_emplace(evaluator.enter_group(x, y));
      if (by_operands.size() > most_kinds) return std::nullopt;
      if (is_new) {
        const auto [kind, is_new_kind] =
            by_results.try_emplace(evaluator.run_threads(), static_cast<int>(by_results.size()));
        if (is_new_kind) census.values.push_back(kind->first);
        seen->second = kind->second;
      }
      census.kind_of_group.push_back(seen->second);
    }
  }
  return census;
}

Value Threads::within_block(Value coordinate, int axis) const {
  const std::vector<opt::LinearForm> forms = opt::linear_forms(builder_.function());
  const opt::LinearForm form =
      forms[coordinate.id] + forms[group_[axis].id] * -dispatch_.block[axis];
  // Only a factor of something that is always 0 can be too large, so wrapping it does no harm.
  const auto whole = [&](double number) {
    return builder_.integer(static_cast<std::int32_t>(static_cast<std::int64_t>(number)));
  };
  Value sum = whole(form.constant);
  for (const auto [atom, factor] : form.terms) sum = sum + Value{&builder_, atom} * whole(factor);
  return sum;
}

ir::Interval Threads::reach_of(Value value, Value condition) {
  const auto [known, is_new] = reaches_.try_emplace({value.id, condition.id}, value.bounds());
  ir::Interval& reach = known->second;
  if (!is_new || !is_known(value)) return reach;
  if (const std::optional<Census> census = quick_census({value, condition})) {
    ir::Interval found{reach.high, reach.low};
    for (const std::vector<std::uint32_t>& bits : census->values) {
      for (std::size_t at = 0; at < bits.size(); at += 2) {
        const double number = ir::number_of(ir::Type::i32, bits[at]);
        if (bits[at + 1] != 0) found = {std::min(found.low, number), std::max(found.high, number)};
      }
    }
    if (found.low <= found.high) reach = found;
  } else if (value.op() == Op::add) {
    // One term may follow the group's column, and the other its row.
    const ir::Interval first = reach_of(value.arg(0), condition);
    const ir::Interval second = reach_of(value.arg(1), condition);
    const ir::Interval sum{first.low + second.low, first.high + second.high};
    if (sum.within(reach.low, reach.high)) reach = sum;
  }
  return reach;
}

ir::Values Threads::shifted(const ir::Values& values, Size distance) const {
  const ir::Function function = builder_.finish(values);
  return ir::replay(function, builder_, [&](Id, const ir::Node& node) -> std::optional<Value> {
    if (node.op != Op::uniform) return std::nullopt;
    const ir::Uniform& uniform = function.uniforms[node.immediate];
    if (uniform.variable != local_variable) return std::nullopt;
    return local(uniform.component) + distance[uniform.component];
  });
}

ir::Values Threads::for_thread(const ir::Function& function, std::array<Value, 2> place,
                               Size threads) const {
  ir::Builder& stage = *place[0].builder;
  std::vector<std::uint8_t> dependencies;
  if (agrees_with_census_) find_dependencies(function, dependencies);
  return ir::replay(function, stage, [&](Id id, ir::Node node) -> std::optional<Value> {
    if (agrees_with_census_ && (dependencies[id] & on_data) == 0 && ir::is_inexact(node) &&
        node.immediate == 0) {
      node.immediate = ir::keeps_bits;
      return stage.make(node);
    }
    if (node.op != Op::uniform) return std::nullopt;
    const ir::Uniform& uniform = function.uniforms[node.immediate];
    if (uniform.variable != group_variable && uniform.variable != local_variable) return {};
    const Value thread = place.at(uniform.component);
    const int count = threads[uniform.component];
    const Value group = floor_div(thread, count);
    // As a difference, it cancels where a coordinate is made from the global number.
    return uniform.variable == group_variable ? group : thread - group * count;
  });
}

}  // namespace gaso::shader

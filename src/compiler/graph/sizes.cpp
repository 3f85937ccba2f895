// The parts of a graph that let one program serve many calls: formulas, and guards.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "graph/graph.hpp"

namespace gaso::graph {
namespace {

// Whether each pixel comes from the same pixel of stages as large as `model`, and does not depend
// on its place.
bool is_pointwise(const Graph& graph, StageId id, StageId first, const Stage& model) {
  const ir::Function& body = graph[id].body;
  const auto is = [&](ir::Id value, ir::Op op) {
    return value != ir::none && body[value].op == op;
  };
  const auto is_place = [&](ir::Id value) { return is(value, ir::Op::x) || is(value, ir::Op::y); };
  const auto is_local = [&](const ir::Node& node) {
    if (node.op != ir::Op::load) return std::ranges::none_of(node.args, is_place);
    return (node.immediate >= first || graph[node.immediate].extent == model.extent) &&
           is(node.args[0], ir::Op::x) && is(node.args[1], ir::Op::y);
  };
  // An extent, such as a shader's textureSize, would be that of the example.
  const auto is_extent = [](const ir::Uniform& uniform) { return uniform.component < 0; };
  return graph[id].size == model.size && !body.results.empty() &&
         std::ranges::all_of(body.nodes, is_local) &&
         std::ranges::none_of(body.results, is_place) &&
         std::ranges::none_of(body.uniforms, is_extent);
}

}  // namespace

std::vector<Number> Graph::add_formula(std::vector<Number> operands, int results,
                                       Formula::Compute compute) {
  // Values that are made up might not pass its checks.
  if (example_.values.empty() && !std::ranges::all_of(operands, &Number::is_constant))
    return add_slots(std::move(operands), results, std::move(compute));
  for (Number& operand : operands) operand = with_example(operand, 0);
  return add_derived(std::move(operands), results, std::move(compute));
}

std::vector<Number> Graph::add_slots(std::vector<Number> operands, int results,
                                     Formula::Compute compute) {
  const bool follows_names = std::ranges::any_of(operands, &Number::needs_names);
  const int first = static_cast<int>(slots_.size());
  slots_.resize(first + results);
  formulas_.push_back({std::move(operands), first, results, std::move(compute)});
  std::vector<Number> numbers;
  for (int slot = first; slot < first + results; ++slot)
    numbers.push_back({.slot = slot, .follows_names = follows_names});
  return numbers;
}

std::vector<Number> Graph::add_derived(std::vector<Number> operands, int results,
                                       Formula::Compute compute) {
  std::vector<double> given(operands.size());
  std::vector<double> found(results);
  std::ranges::transform(operands, given.begin(), &Number::value);
  compute(given, found);
  std::vector<Number> numbers = std::ranges::all_of(operands, &Number::is_constant)
                                    ? std::vector<Number>(results)
                                    : add_slots(std::move(operands), results, std::move(compute));
  for (int index = 0; index < results; ++index) {
    numbers[index].value = found[index];
    if (numbers[index].slot >= 0) slots_[numbers[index].slot] = found[index];
  }
  return numbers;
}

Number Graph::with_example(Number number, double typical) const {
  if (number.variable.empty()) return number;
  if (const auto found = definitions_.find(number.variable);
      found != definitions_.end() && !example_.values.empty()) {
    const auto [first, count] = found->second;
    number.value = slots_[first + number.component % count];
    return number;
  }
  const auto given = example_.values.find(number.variable);
  number.value =
      given != example_.values.end()
          ? given->second.at(number.component)
          : std::max(std::floor(typical * example_.made_up_share), std::min(typical, 1.0));
  return number;
}

std::string Graph::define(std::span<const Number> results) {
  const std::string name = fmt::format("#{}", definitions_.size());
  definitions_[name] = {results.front().slot, static_cast<int>(results.size())};
  return name;
}

int Graph::fix(const Number& number) {
  if (!number.is_constant()) formulas_.push_back({.operands = {number}, .expected = number.value});
  return number.whole();
}

void Graph::pin(StageId id) {
  for (int axis = 0; axis < 2; ++axis) {
    const Number length = stages_[id].extent[axis];
    if (length.is_constant()) continue;
    fix(length);
    is_pinned_ = true;
    pins_names_ = pins_names_ || length.follows_names;
    for (Stage& stage : stages_) {
      for (Number* side : {&stage.extent.width, &stage.extent.height}) {
        if (side->slot == length.slot) *side = {length.value};
      }
    }
  }
}

void Graph::settle_sizes(StageId first, const Picture& input) {
  const std::ranges::subrange added(stages_.begin() + first, stages_.end());
  if (std::ranges::none_of(added, [](const Stage& stage) { return stage.extent.is_assumed; }))
    return;
  pin(input.stage());
  for (Stage& stage : added) {
    stage.extent.is_assumed = false;
    for (const StageId source : stage.inputs()) pin(source);
    for (const ir::Node& node : stage.body.nodes) {
      if (node.op == ir::Op::load) pin(node.immediate);
    }
  }
}

void Graph::adopt_extent(StageId first, const Picture& input) {
  for (StageId id = first; id < size(); ++id) {
    if (!is_pointwise(*this, id, first, stages_[input.stage()])) return;
  }
  for (StageId id = first; id < size(); ++id) stages_[id].extent = extent_of(input);
}

}  // namespace gaso::graph

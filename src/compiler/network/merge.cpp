#include "network/merge.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "base/lists.hpp"
#include "ir/interpreter.hpp"
#include "ir/rewrite.hpp"

namespace gaso::network {
namespace {

// A GPU keeps a formula's operands and constants in registers, beside the sums.
constexpr std::size_t most_merged_leaves = 6;
constexpr int most_merged_nodes = 200;

// Copies `formula` into `builder`, and its leaves into `joined`. `operand` gives each operand.
ir::Value copy_formula(const Formula& formula, ir::Builder& builder, Formula& joined,
                       const std::function<ir::Value(TensorId)>& operand) {
  const auto rule = [&](ir::Id, const ir::Node& node) -> std::optional<ir::Value> {
    if (node.op != ir::Op::uniform) return std::nullopt;
    const auto [kind, index] = leaf_of(formula.code, node);
    if (kind == Leaf::operand) return operand(formula.operands[index]);
    if (kind == Leaf::sum) return leaf(builder, kind);
    return leaf(builder, kind, find_or_add(joined.constants, formula.constants[index]));
  };
  return ir::replay(formula.code, builder, rule)[0];
}

// `outer`, with `inner` in place of its operand `replaced`.
Formula composed(const Formula& outer, TensorId replaced, const Formula& inner) {
  Formula joined;
  ir::Builder builder;
  const auto kept = [&](TensorId id) {
    return leaf(builder, Leaf::operand, find_or_add(joined.operands, id));
  };
  const ir::Value value = copy_formula(inner, builder, joined, kept);
  const ir::Value result = copy_formula(
      outer, builder, joined, [&](TensorId id) { return id == replaced ? value : kept(id); });
  joined.code = builder.finish(std::array{result});
  return joined;
}

// Works out beforehand what depends only on the constants, such as `1 - slope`.
Formula with_constants_folded(const Formula& formula, int channels) {
  const ir::Function& code = formula.code;
  Formula folded{.operands = formula.operands};
  std::vector<bool> is_fixed(code.nodes.size());
  for (ir::Id id = 0; id < code.size(); ++id) {
    const auto operands = std::span(code[id].args).first(operand_count(code[id].op));
    is_fixed[id] = code[id].op == ir::Op::uniform
                       ? leaf_of(code, code[id]).first == Leaf::constant
                       : std::ranges::all_of(operands, [&](ir::Id one) { return is_fixed[one]; });
  }
  ir::Builder builder;
  const auto rule = [&](ir::Id id, const ir::Node& node) -> std::optional<ir::Value> {
    if (!is_fixed[id] || node.op == ir::Op::constant || node.type != ir::Type::f32)
      return std::nullopt;
    const ir::Function part = ir::slice(code, std::array{id});
    std::vector<float> numbers;
    for (int channel = 0; channel < channels; ++channel) {
      std::vector<std::uint32_t> leaves;
      leaves.reserve(part.uniforms.size());
      for (const ir::Uniform& uniform : part.uniforms)
        leaves.push_back(
            std::bit_cast<std::uint32_t>(formula.constants[uniform.component][channel]));
      numbers.push_back(std::bit_cast<float>(ir::Interpreter(part, leaves, {}).run(0, 0)[0]));
    }
    return leaf(builder, Leaf::constant, find_or_add(folded.constants, numbers));
  };
  folded.code = builder.finish(ir::replay(code, builder, rule));
  return folded;
}

void rename(Step& step, const std::vector<TensorId>& ids) {
  if (auto* move = std::get_if<Move>(&step.work)) {
    for (Move::Pick& pick : move->picks) pick.tensor = ids[pick.tensor];
    return;
  }
  auto& layer = std::get<Layer>(step.work);
  for (TensorId& id : layer.activation.operands) id = ids[id];
  for (Input& input : layer.inputs) {
    for (TensorId& id : input.feature.operands) id = ids[id];
  }
}

class Merger {
 public:
  explicit Merger(Network& network) : network_(network), readers_(network.tensors.size()) {
    for (const Step& step : network.steps) note_reads(step, step.result);
    for (const TensorId id : network.results) readers_[id].insert(-1);
  }

  // Takes in one step that only `step` reads, and says whether there was one.
  bool grow(Step& step) {
    auto* layer = std::get_if<Layer>(&step.work);
    if (layer == nullptr) return false;
    // The latest first, so that arithmetic is complete by the time that its layer is reached.
    std::vector<TensorId> candidates = layer->activation.operands;
    std::ranges::sort(candidates, std::greater());
    return std::ranges::any_of(candidates, [&](TensorId id) { return take_in(step, *layer, id); });
  }

 private:
  void note_reads(const Step& step, TensorId reader) {
    for (const TensorId id : operands_of(step)) {
      readers_[id].erase(step.result);
      readers_[id].insert(reader);
    }
  }

  bool take_in(Step& step, Layer& layer, TensorId id) {
    if (id < network_.source_count() || readers_[id].size() > 1 || network_[id].holds_halves)
      return false;
    Step& earlier = network_.steps[id - network_.source_count()];
    auto* inner = std::get_if<Layer>(&earlier.work);
    const auto sums_it = [&](const Input& input) {
      return std::ranges::count(input.feature.operands, id) > 0;
    };
    if (inner == nullptr || (!inner->inputs.empty() && !layer.inputs.empty()) ||
        std::ranges::any_of(layer.inputs, sums_it) ||
        std::ssize(operands_of(step)) + std::ssize(operands_of(earlier)) > most_operands) {
      return false;
    }
    Formula joined = composed(layer.activation, id, inner->activation);
    if (joined.operands.size() + joined.constants.size() > most_merged_leaves ||
        joined.code.size() > most_merged_nodes) {
      return false;
    }
    note_reads(earlier, step.result);
    if (!inner->inputs.empty()) {
      layer = std::exchange(*inner, {});
      step.name = earlier.name;
    }
    *inner = {};  // Nothing reads it any more.
    layer.activation = std::move(joined);
    return true;
  }

  Network& network_;
  std::vector<std::set<TensorId>> readers_;
};

}  // namespace

Network without_unused_steps(Network network) {
  std::vector<bool> is_used(network.tensors.size());
  for (const TensorId id : network.results) is_used[id] = true;
  for (const Step& step : std::views::reverse(network.steps)) {
    if (!is_used[step.result]) continue;
    for (const TensorId id : operands_of(step)) is_used[id] = true;
  }
  Network kept{.is_fast = network.is_fast};
  std::vector<TensorId> ids(network.tensors.size());
  for (TensorId id = 0; id < network.source_count(); ++id) ids[id] = kept.add_source(network[id]);
  for (Step& step : network.steps) {
    if (!is_used[step.result]) continue;
    rename(step, ids);
    ids[step.result] =
        kept.add_step(std::move(step.name), network[step.result], std::move(step.work));
  }
  for (const TensorId id : network.results) kept.results.push_back(ids[id]);
  return kept;
}

Network merge_steps(Network network) {
  network = without_unused_steps(std::move(network));
  for (Step& step : network.steps) {
    if (auto* layer = std::get_if<Layer>(&step.work))
      layer->activation = with_constants_folded(layer->activation, network[step.result].channels);
  }
  Merger merger(network);
  for (Step& step : std::views::reverse(network.steps)) {
    while (merger.grow(step)) {
    }
  }
  return without_unused_steps(std::move(network));
}

}  // namespace gaso::network

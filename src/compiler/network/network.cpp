#include "network/network.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "ir/ops.hpp"

namespace gaso::network {
namespace {

constexpr std::array<std::string_view, 3> leaf_names{"#sum", "#operand", "#constant"};

void verify(const Network& network, const Formula& formula, const Tensor& like, bool has_sum) {
  ensure(formula.code.results.size() == 1 &&
             formula.code[formula.code.results[0]].type == ir::Type::f32,
         "a formula does not give one f32");
  const std::array<std::size_t, 3> counts{has_sum ? 1U : 0U, formula.operands.size(),
                                          formula.constants.size()};
  for (const ir::Node& node : formula.code.nodes) {
    if (node.op == ir::Op::uniform) {
      const auto [kind, index] = leaf_of(formula.code, node);
      ensure(static_cast<std::size_t>(index) < counts.at(static_cast<std::size_t>(kind)),
             "a formula lacks a leaf");
    } else {
      ensure(node.op == ir::Op::constant || ir::info_of(node.op).pure ||
                 (node.op == ir::Op::estimate && network.is_fast),
             "a formula is not pure");
    }
  }
  for (const TensorId id : formula.operands) {
    ensure(network[id].size == like.size && network[id].channels == like.channels,
           "a formula's operands differ in shape");
  }
  for (const std::vector<float>& constant : formula.constants)
    ensure(std::ssize(constant) == like.channels, "a constant has the wrong length");
}

void verify(const Network& network, const Layer& layer, const Tensor& result) {
  verify(network, layer.activation, result, !layer.inputs.empty());
  if (layer.inputs.empty()) return;
  ensure(std::ssize(layer.bias) == result.channels, "a bias has the wrong length");
  for (const Input& input : layer.inputs) {
    ensure(!input.feature.operands.empty() && input.feature.constants.empty(),
           "a feature has no operand, or has constants");
    const int channels = network.channels_of(input);
    verify(network, input.feature, {network[layer.inputs[0].feature.operands[0]].size, channels},
           false);
    const auto [across, down] = input.taps;
    ensure(std::max(across.count, down.count) <= most_taps &&
               std::ssize(input.weights) ==
                   std::int64_t{result.channels} * channels * across.count * down.count,
           "an input has the wrong number of weights");
  }
  for (int axis = 0; axis < 2; ++axis) {
    const auto [first, last] = reach_of(layer, axis);
    ensure(last - first <= longest_reach && layer.stride[axis] >= 1 &&
               layer.stride[axis] <= longest_stride,
           "a layer reaches too far");
  }
}

void verify(const Network& network, const Move& move, const Tensor& result) {
  ensure(std::ssize(move.picks) == std::int64_t{move.period[0]} * move.period[1] * result.channels,
         "a move has the wrong number of picks");
  for (const Move::Pick& pick : move.picks) {
    ensure(pick.channel < network[pick.tensor].channels &&
               network[pick.tensor].size == network[move.picks[0].tensor].size,
           "a move picks what is not there");
  }
}

}  // namespace

ir::Value leaf(ir::Builder& builder, Leaf kind, int index) {
  return builder.uniform(
      {ir::Type::f32, std::string(leaf_names.at(static_cast<std::size_t>(kind))), index});
}

std::pair<Leaf, int> leaf_of(const ir::Function& code, const ir::Node& uniform) {
  const ir::Uniform& named = code.uniforms[uniform.immediate];
  return {static_cast<Leaf>(std::ranges::find(leaf_names, named.variable) - leaf_names.begin()),
          named.component};
}

Formula Formula::of_sum() {
  ir::Builder builder;
  return {builder.finish(std::array{leaf(builder, Leaf::sum)})};
}

Formula Formula::of_tensor(TensorId tensor) {
  ir::Builder builder;
  return {builder.finish(std::array{leaf(builder, Leaf::operand)}), {tensor}};
}

TensorId Network::add_source(const Tensor& tensor) {
  ensure(steps.empty() && tensor.channels <= source_channels, "a source is late or too deep");
  tensors.push_back(tensor);
  return static_cast<TensorId>(tensors.size()) - 1;
}

TensorId Network::add_step(std::string name, const Tensor& result, std::variant<Layer, Move> work) {
  const auto id = static_cast<TensorId>(tensors.size());
  tensors.push_back(result);
  steps.push_back({std::move(name), id, std::move(work)});
  return id;
}

std::vector<TensorId> operands_of(const Step& step) {
  std::vector<TensorId> operands;
  if (const auto* move = std::get_if<Move>(&step.work)) {
    for (const Move::Pick& pick : move->picks) find_or_add(operands, pick.tensor);
    return operands;
  }
  const auto& layer = std::get<Layer>(step.work);
  for (const Input& input : layer.inputs) {
    for (const TensorId id : input.feature.operands) find_or_add(operands, id);
  }
  for (const TensorId id : layer.activation.operands) find_or_add(operands, id);
  return operands;
}

std::array<int, 2> reach_of(const Layer& layer, int axis) {
  std::array reach{std::numeric_limits<int>::max(), std::numeric_limits<int>::min()};
  for (const Input& input : layer.inputs) {
    reach = {std::min(reach[0], input.taps[axis].first),
             std::max(reach[1], input.taps[axis].last())};
  }
  return reach;
}

Size input_size(const Network& network, const Step& step) {
  return network[operands_of(step).front()].size;
}

std::int64_t weight_count(const Step& step) {
  std::int64_t count = 0;
  if (const auto* layer = std::get_if<Layer>(&step.work)) {
    for (const Input& input : layer->inputs) count += std::ssize(input.weights);
  }
  return count;
}

std::string describe(const Network& network, const Step& step) {
  const int channels = network[step.result].channels;
  const auto* layer = std::get_if<Layer>(&step.work);
  if (layer == nullptr) return fmt::format("moves {} channels", channels);
  if (layer->inputs.empty()) return fmt::format("arithmetic on {} channels", channels);
  int read = 0;
  std::array<int, 2> taps{};
  for (const Input& input : layer->inputs) {
    read += network.channels_of(input);
    taps = {std::max(taps[0], input.taps[0].count), std::max(taps[1], input.taps[1].count)};
  }
  return fmt::format("{}x{}, {} to {} channels", taps[0], taps[1], read, channels);
}

void verify(const Network& network) {
  for (const Step& step : network.steps) {
    const Tensor& result = network[step.result];
    const std::vector<TensorId> operands = operands_of(step);
    ensure(result.channels >= 1 && result.channels <= most_channels &&
               std::min(result.size.width, result.size.height) >= 1 && !operands.empty() &&
               std::ssize(operands) <= most_operands &&
               std::ranges::all_of(operands, [&](TensorId id) { return id < step.result; }),
           "a step is empty, too large or out of order");
    std::visit([&](const auto& work) { verify(network, work, result); }, step.work);
  }
  for (const TensorId id : network.results) {
    ensure(id >= network.source_count() && network[id].size == network[network.results[0]].size,
           "a network's results are not alike");
  }
}

}  // namespace gaso::network

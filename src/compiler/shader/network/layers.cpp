#include "shader/network/layers.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/lists.hpp"
#include "ir/ops.hpp"
#include "ir/span.hpp"

namespace gaso::shader {
namespace {

constexpr std::size_t most_pattern_nodes = 200;

// `leaf` gives the value of each uniform.
ir::Function function_of(std::span<const ir::Node> nodes,
                         const std::function<ir::Value(ir::Builder&, int)>& leaf) {
  ir::Builder builder;
  ir::Values values;
  for (ir::Node node : nodes) {
    for (int i = 0; i < operand_count(node.op); ++i) node.args[i] = values[node.args[i]].id;
    values.push_back(node.op == ir::Op::uniform ? leaf(builder, node.immediate)
                                                : builder.make(node));
  }
  return builder.finish(std::span(&values.back(), 1));
}

}  // namespace

// A constant that is left out becomes uniform -1, -2 and so on, once for each use.
std::optional<LayerDraft::Pattern> LayerDraft::pattern_of(ir::Id root, bool keeps_constants) const {
  const ir::Function& all = finder_.expressions();
  Pattern pattern;
  std::map<ir::Id, ir::Id> copies;
  std::size_t visits = 0;
  const std::function<ir::Id(ir::Id)> copy = [&](ir::Id id) {
    if (const auto known = copies.find(id); known != copies.end()) return known->second;
    if (++visits > most_pattern_nodes) return ir::none;
    ir::Node node = all[id];
    const auto next = [&] { return static_cast<ir::Id>(pattern.nodes.size()); };
    if (node.op == ir::Op::constant && node.type == ir::Type::f32 && !keeps_constants) {
      pattern.constants.push_back(std::bit_cast<float>(node.immediate));
      pattern.nodes.push_back(
          {ir::Op::uniform, node.type, {}, 0, -static_cast<int>(pattern.constants.size())});
      return next() - 1;
    }
    if (node.op == ir::Op::uniform) node.immediate = find_or_add(pattern.leaves, id);
    for (int i = 0; i < operand_count(node.op); ++i) node.args[i] = copy(node.args[i]);
    pattern.nodes.push_back(node);
    return copies[id] = next() - 1;
  };
  copy(root);
  return visits <= most_pattern_nodes ? std::optional(pattern) : std::nullopt;
}

std::optional<LayerDraft::Place> LayerDraft::place_of(const Signal& signal) {
  if (const auto own = origins_.find(signal); own != origins_.end()) return own->second.place;
  // A source must not depend on the draft.
  const auto is_later = [&](graph::StageId id) {
    return !passes_.empty() && id >= passes_.front().first;
  };
  if (std::ranges::any_of(graph_[signal.stage].sources(), is_later) ||
      (is_later(signal.stage) && graph_[signal.stage].as<graph::Stage::PerPixel>() == nullptr) ||
      std::ssize(graph_[signal.stage].channels) > network::source_channels ||
      std::ranges::count(graph_[signal.stage].channels, ir::Type::i32, &ir::Channel::type) > 0) {
    return std::nullopt;
  }
  const Signal first{signal.stage, signal.phases};
  const auto tensor = std::ranges::find(tensors_, first, &Tensor::source) - tensors_.begin();
  if (tensor == std::ssize(tensors_)) tensors_.push_back({first});
  return Place{static_cast<int>(tensor), signal.channel};
}

int LayerDraft::channel_count(int tensor) const {
  const std::optional<Signal>& source = tensors_[tensor].source;
  return static_cast<int>(source ? graph_[source->stage].channels.size()
                                 : tensors_[tensor].channels.size());
}

std::optional<LayerDraft::Place> LayerDraft::feature_of(ir::Id expression) {
  if (const auto known = feature_places_.find(expression); known != feature_places_.end())
    return known->second;
  const std::optional<Pattern> pattern = pattern_of(expression, true);
  if (!pattern || pattern->leaves.empty()) return std::nullopt;
  Feature feature{pattern->nodes};
  int channel = 0;
  for (const ir::Id leaf : pattern->leaves) {
    const Signal* signal = finder_.signal_at(leaf);
    const std::optional<Place> place = signal != nullptr ? place_of(*signal) : std::nullopt;
    if (!place) return std::nullopt;
    if (!feature.tensors.empty() &&
        (place->channel != channel ||
         channel_count(place->tensor) != channel_count(feature.tensors[0]))) {
      return std::nullopt;
    }
    channel = place->channel;
    feature.tensors.push_back(place->tensor);
  }
  for (const int tensor : feature.tensors) tensors_[tensor].is_read = true;
  return feature_places_[expression] = {find_or_add(features_, feature), channel};
}

std::optional<std::pair<LayerDraft::Kind, LayerDraft::Channel>> LayerDraft::channel_of(
    ir::Id expression) {
  const std::optional<Pattern> pattern = pattern_of(expression, false);
  const WeightedSum* sum =
      pattern && pattern->leaves.size() == 1 ? finder_.sum_at(pattern->leaves[0]) : nullptr;
  if (sum == nullptr) return std::nullopt;
  Kind kind{{}, pattern->nodes, sum->border, sum->is_whole};
  for (const Term& term : sum->terms) {
    const std::optional<Place> feature = feature_of(term.feature);
    if (!feature) return std::nullopt;
    kind.features.insert(feature->tensor);
  }
  return std::pair(std::move(kind), Channel{*sum, pattern->constants});
}

bool LayerDraft::add(const PassStages& pass) {
  const std::map<Signal, ir::Id> described = finder_.describe(pass);
  const ir::Function& all = finder_.expressions();
  std::vector<ir::Id> expressions;
  std::vector<std::pair<Kind, Channel>> channels;
  for (const auto& [signal, id] : described) {
    if (all[id].op == ir::Op::constant || find_or_add(expressions, id) < std::ssize(channels))
      continue;
    auto channel = channel_of(id);
    if (!channel) return false;
    channels.push_back(std::move(*channel));
  }
  if (channels.empty()) return false;

  std::vector<Place> places;
  for (auto& [kind, channel] : channels) {
    auto layer = std::ranges::find_if(tensors_, [&, &wanted = kind](const Tensor& tensor) {
      return !tensor.is_read && tensor.kind.covers(wanted);
    });
    if (layer == tensors_.end())
      layer = tensors_.insert(layer, {.kind = kind, .name = graph_[pass.texture].name});
    places.push_back(
        {static_cast<int>(layer - tensors_.begin()), static_cast<int>(layer->channels.size())});
    layer->channels.push_back(std::move(channel));
  }
  for (const auto& [signal, id] : described) {
    origins_[signal] = all[id].op == ir::Op::constant
                           ? Origin{.constant = std::bit_cast<float>(all[id].immediate)}
                           : Origin{places[find_or_add(expressions, id)]};
  }
  passes_.push_back(pass);
  return true;
}

network::Input LayerDraft::input_of(const Tensor& layer, int feature,
                                    const std::vector<network::TensorId>& ids) const {
  const auto for_each_term = [&](const auto& visit) {
    for (std::size_t result = 0; result < layer.channels.size(); ++result) {
      for (const Term& term : layer.channels[result].sum.terms) {
        const Place place = feature_places_.at(term.feature);
        if (place.tensor == feature) visit(result, place.channel, term);
      }
    }
  };
  std::array<ir::Span, 2> window;
  for_each_term([&](std::size_t, int, const Term& term) {
    for (int axis = 0; axis < 2; ++axis)
      widen_to(window[axis], {term.offset[axis], term.offset[axis] + 1});
  });
  std::array<int, 2> dilation{};
  for_each_term([&](std::size_t, int, const Term& term) {
    for (int axis = 0; axis < 2; ++axis)
      dilation[axis] = std::gcd(dilation[axis], term.offset[axis] - window[axis].begin);
  });
  network::Input input;
  for (int axis = 0; axis < 2; ++axis) {
    const int gap = std::max(dilation[axis], 1);
    input.taps[axis] = {(window[axis].size() - 1) / gap + 1, window[axis].begin, gap};
  }
  const int channels = channel_count(features_[feature].tensors[0]);
  const int across = input.taps[0].count;
  const int down = input.taps[1].count;
  input.weights.resize(layer.channels.size() * channels * down * across);
  for_each_term([&](std::size_t result, int channel, const Term& term) {
    const auto tap = [&](int axis) {
      return (term.offset[axis] - input.taps[axis].first) / input.taps[axis].dilation;
    };
    input.weights[((result * channels + channel) * down + tap(1)) * across + tap(0)] += term.weight;
  });
  input.feature.code = function_of(features_[feature].nodes, [](ir::Builder& builder, int index) {
    return network::leaf(builder, network::Leaf::operand, index);
  });
  for (const int tensor : features_[feature].tensors) input.feature.operands.push_back(ids[tensor]);
  return input;
}

std::optional<LayerDraft::Finished> LayerDraft::finish() const {
  Finished finished{
      {.is_fast = graph_.allows_estimates()}, {}, std::vector<network::TensorId>(tensors_.size())};
  auto& [network, sources, ids] = finished;
  for (int index = 0; index < std::ssize(tensors_); ++index) {
    const std::optional<Signal>& source = tensors_[index].source;
    if (!source) continue;
    ids[index] =
        network.add_source({pixels_, channel_count(index), graph_[source->stage].holds_halves});
    sources.push_back(*source);
  }
  for (int index = 0; index < std::ssize(tensors_); ++index) {
    const Tensor& tensor = tensors_[index];
    if (tensor.source) continue;
    network::Layer layer{
        .border = tensor.kind.border == ir::Border::zero ? ir::Border::zero : ir::Border::clamp,
        .is_whole = tensor.kind.is_whole};
    for (const int feature : tensor.kind.features)
      layer.inputs.push_back(input_of(tensor, feature, ids));
    for (const Channel& channel : tensor.channels) layer.bias.push_back(channel.sum.bias);
    network::Formula& activation = layer.activation;
    activation.code = function_of(tensor.kind.activation, [&](ir::Builder& builder, int leaf) {
      if (leaf >= 0) return network::leaf(builder, network::Leaf::sum);
      std::vector<float> numbers;
      numbers.reserve(tensor.channels.size());
      for (const Channel& channel : tensor.channels)
        numbers.push_back(channel.constants[-1 - leaf]);
      if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers))
        return builder.real(numbers[0]);
      return network::leaf(builder, network::Leaf::constant,
                           find_or_add(activation.constants, numbers));
    });
    ids[index] =
        network.add_step(tensor.name, {pixels_, channel_count(index), true}, std::move(layer));
    if (channel_count(index) > network::most_channels ||
        std::ssize(operands_of(network.steps.back())) > network::most_operands) {
      return std::nullopt;
    }
  }
  return finished;
}

}  // namespace gaso::shader

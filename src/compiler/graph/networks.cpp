#include "graph/networks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/rewrite.hpp"
#include "network/merge.hpp"
#include "network/tiles.hpp"

namespace gaso::graph {
namespace {

using ir::Value;
using network::TensorId;

// A stage has code for each channel, and for each that a move may pick.
constexpr int most_tail_channels = 16;
constexpr std::size_t most_tail_picks = 64;
constexpr int most_tail_steps = 16;

// The network's own tensors that `tail` reads.
std::vector<TensorId> frontier_of(const network::Network& network, const std::set<TensorId>& tail) {
  std::set<TensorId> frontier;
  for (const TensorId id : tail) {
    for (const TensorId operand : operands_of(network.step_of(id))) {
      if (operand >= network.source_count() && !tail.contains(operand)) frontier.insert(operand);
    }
  }
  return {frontier.begin(), frontier.end()};
}

// The last steps, which have no sums and are as well left to ordinary stages.
std::set<TensorId> tail_of(const network::Network& network) {
  std::set<TensorId> tail;
  std::set<TensorId> best;
  for (std::vector<TensorId> open = network.results; tail.size() < most_tail_steps;) {
    const auto is_light = [&](TensorId id) {
      const network::Step& step = network.step_of(id);
      const auto* move = std::get_if<network::Move>(&step.work);
      return weight_count(step) == 0 && network[id].channels <= most_tail_channels &&
             (move == nullptr || move->picks.size() <= most_tail_picks);
    };
    const auto next = std::find_if(open.rbegin(), open.rend(), is_light);
    if (next == open.rend()) break;
    tail.insert(*next);
    open = frontier_of(network, tail);
    const auto is_alike = [&](TensorId id) { return network[id].size == network[open[0]].size; };
    if (std::ranges::all_of(open, is_alike)) best = tail;
  }
  return best;
}

using Channels = std::map<TensorId, std::vector<ir::Channel>>;

ir::Values moved(StageBuilder& stage, const network::Move& move, int count, const Channels& known) {
  const std::array place{stage.x(), stage.y()};
  ir::Values pixel(count);
  for (std::size_t index = 0; index < move.picks.size(); ++index) {
    const network::Move::Pick& pick = move.picks[index];
    const ir::Channel& channel = known.at(pick.tensor)[pick.channel];
    std::array<Value, 2> from;
    Value is_inside = stage.boolean(true);
    for (int axis = 0; axis < 2; ++axis) {
      from[axis] =
          floor_div(place[axis], move.period[axis]) * move.stride[axis] + pick.offset[axis];
      is_inside =
          is_inside & (from[axis] >= 0) & (from[axis] < stage.extent_of(channel.image, axis));
    }
    Value value = stage.Builder::load(channel, from[0], from[1], move.border);
    if (move.border == ir::Border::zero && move.fill != 0)
      value = select(is_inside, value, move.fill);
    const int phase = static_cast<int>(index) / count;
    const Value is_here = is_in_phase(place[0], place[1], {move.period[0], move.period[1]}, phase);
    Value& sample = pixel[index % count];
    sample = phase == 0 ? value : select(is_here, value, sample);
  }
  return pixel;
}

ir::Values computed(StageBuilder& stage, const network::Formula& formula, int count,
                    const Channels& known) {
  const ir::Function code = opt::without_estimates(formula.code);
  ir::Values pixel;
  for (int channel = 0; channel < count; ++channel) {
    const auto rule = [&](ir::Id, const ir::Node& node) -> std::optional<Value> {
      if (node.op != ir::Op::uniform) return std::nullopt;
      const auto [kind, index] = network::leaf_of(code, node);
      if (kind == network::Leaf::constant) return stage.real(formula.constants[index][channel]);
      const Value x = stage.x();
      return stage.Builder::load(known.at(formula.operands[index])[channel], x, stage.y(),
                                 ir::Border::inside);
    };
    pixel.push_back(ir::replay(code, stage, rule)[0]);
  }
  return pixel;
}

}  // namespace

Value is_in_phase(Value x, Value y, Size period, int phase) {
  const int row = phase / period.width;
  const Value in_column = equal(floor_mod(x, period.width), phase % period.width);
  return in_column & equal(floor_mod(y, period.height), row);
}

NetworkStage::NetworkStage(Graph& graph, const std::string& name, network::Network network,
                           const Source& source)
    : graph_(graph) {
  std::vector<Picture> sources;
  for (TensorId id = 0; id < network.source_count(); ++id) {
    const auto [size, channels, holds_halves] = network[id];
    StageBuilder stage(graph, name + ".in", size);
    ir::Values pixel = source(id, stage);
    pixel.resize(network::source_channels, stage.real(0));
    const Format format{gaso::Channels::rgba, holds_halves ? SampleType::f16 : SampleType::f32};
    sources.push_back(
        {{size.width, size.height, format, graph.input().layout.frames}, {stage.finish(pixel)}});
    graph.end_filter(sources.back());
  }
  const Picture result = graph.add_task(name, tasks::Network(std::move(network)), sources);
  graph.end_filter(result);
  stage_ = result.stage();
}

Value NetworkStage::load(ir::Builder& builder, std::size_t index, int channel, Value x,
                         Value y) const {
  const network::Network& network = *graph_[stage_].task()->network();
  const int plane = first_plane(network, index) + channel / network::plane_channels;
  const int top = plane * network[network.results[index]].size.height;
  // As an argument, so that other sizes have the same code.
  const ir::Uniform first_row = stage_argument(stage_, 0, ir::Type::i32, top);
  return builder.load(graph_[stage_].channels[channel % network::plane_channels], x,
                      plane == 0 ? y : y + builder.uniform(first_row, {0, max_extent}),
                      ir::Border::inside);
}

StageId add_network(Graph& graph, const std::string& name, network::Network network,
                    std::span<const StageId> sources) {
  const TensorId given = network.results.at(0);
  if (given < network.source_count()) return sources[given];
  verify(network);
  network = merge_steps(std::move(network));
  const TensorId last = network.results[0];
  const std::set<TensorId> tail = tail_of(network);
  if (!tail.empty()) network.results = frontier_of(network, tail);
  const std::vector<TensorId> results = network.results;
  const std::vector<network::Tensor> shapes = network.tensors;
  std::vector<network::Step> later;
  later.reserve(tail.size());
  for (const TensorId id : tail) later.push_back(network.step_of(id));

  Channels known;
  for (TensorId id = 0; id < std::ssize(sources); ++id) known[id] = graph[sources[id]].channels;
  if (!results.empty()) {
    const NetworkStage layers(graph, name, without_unused_steps(std::move(network)),
                              [&](TensorId id, StageBuilder& to) { return to.pixel(sources[id]); });
    for (std::size_t index = 0; index < results.size(); ++index) {
      const network::Tensor& shape = shapes[results[index]];
      // A stage for each plane is small enough to be inlined.
      const int group = tail.empty() ? shape.channels : network::plane_channels;
      for (int first = 0; first < shape.channels; first += group) {
        StageBuilder stage(graph, name + ".out", shape.size);
        const Value x = stage.x();
        ir::Values pixel;
        for (int channel = first; channel < std::min(first + group, shape.channels); ++channel)
          pixel.push_back(layers.load(stage, index, channel, x, stage.y()));
        const StageId id = stage.finish(pixel);
        std::ranges::copy(graph[id].channels, std::back_inserter(known[results[index]]));
      }
    }
  }
  for (const network::Step& step : later) {
    const network::Tensor& shape = shapes[step.result];
    StageBuilder stage(graph, step.name, shape.size);
    const auto* move = std::get_if<network::Move>(&step.work);
    const StageId id = stage.finish(
        move != nullptr ? moved(stage, *move, shape.channels, known)
                        : computed(stage, std::get<network::Layer>(step.work).activation,
                                   shape.channels, known));
    known[step.result] = graph[id].channels;
  }
  return known.at(last).front().image;
}

}  // namespace gaso::graph

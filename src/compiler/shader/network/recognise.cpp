#include "shader/network/recognise.hpp"

#include <algorithm>
#include <deque>

#include "base/lists.hpp"
#include "graph/networks.hpp"
#include "network/merge.hpp"
#include "shader/network/layers.hpp"

namespace gaso::shader {
namespace {

using graph::StageId;
using ir::Value;

// With fewer of these, ordinary stages compile quickly and run faster.
constexpr std::int64_t fewest_weights = 1500;
constexpr std::int64_t fewest_exact_weights = 5000;
constexpr int fewest_channels = 8;  // In the widest layer.

// Filters of single channels, such as a row of blurs, would be layers of mostly zeros.
bool is_worth_it(const network::Network& network) {
  std::int64_t all = 0;
  std::int64_t zeros = 0;
  int widest = 0;
  bool has_tensor_cores = network.is_fast;
  for (const network::Step& step : network.steps) {
    all += weight_count(step);
    has_tensor_cores = has_tensor_cores || std::get<network::Layer>(step.work).is_whole;
    widest = std::max(widest, network[step.result].channels);
    for (const network::Input& input : std::get<network::Layer>(step.work).inputs)
      zeros += std::ranges::count(input.weights, 0.0F);
  }
  return all - zeros >= (has_tensor_cores ? fewest_weights : fewest_exact_weights) &&
         widest >= fewest_channels && 2 * zeros < all;
}

// The passes whose textures some other stage reads.
std::vector<PassStages> outputs_of(const graph::Graph& graph, StageId end,
                                   const LayerDraft& draft) {
  std::vector<bool> is_own(end);
  for (const PassStages& pass : draft.passes())
    std::fill(is_own.begin() + pass.first, is_own.begin() + pass.texture + 1, true);
  std::vector<bool> is_read(end);
  for (StageId id = draft.passes().front().first; id < end; ++id) {
    if (is_own[id]) continue;
    for (const StageId source : graph[id].sources()) {
      if (source < end) is_read[source] = true;
    }
  }
  std::vector<PassStages> outputs = draft.passes();
  std::erase_if(outputs, [&](const PassStages& pass) { return !is_read[pass.texture]; });
  return outputs;
}

ir::Values texel_of(graph::StageBuilder& stage, const Signal& source) {
  const auto [across, down] = source.phases;
  const Value x = stage.x() * across.period + across.index;
  return stage.pixel(source.stage, x, stage.y() * down.period + down.index, ir::Border::inside);
}

// `value` gives a signal at one of the network's pixels.
ir::Function texture_body(const graph::Graph& graph, const PassStages& pass,
                          const std::function<Value(const Signal&, Value, Value)>& value) {
  ir::Builder builder;
  const auto [across, down] = pass.period;
  const Value x = builder.x();
  const Value y = builder.y();
  const Value column = floor_div(x, across);
  const Value row = floor_div(y, down);
  ir::Values texel(graph[pass.texture].channels.size());
  for (int phase = 0; phase < across * down; ++phase) {
    const Value is_here = graph::is_in_phase(x, y, pass.period, phase);
    Signal signal{pass.texture, {{{across, phase % across}, {down, phase / across}}}};
    for (Value& sample : texel) {
      const Value own = value(signal, column, row);
      sample = phase == 0 ? own : select(is_here, own, sample);
      ++signal.channel;
    }
  }
  return builder.finish(texel);
}

bool use_network(graph::Graph& graph, StageId end, const LayerDraft& draft) {
  std::optional<LayerDraft::Finished> finished = draft.finish();
  if (!finished || !is_worth_it(finished->network)) return false;
  const std::vector<PassStages> outputs = outputs_of(graph, end, draft);
  std::vector<network::TensorId> results;
  for (const auto& [signal, origin] : draft.origins()) {
    if (origin.place && std::ranges::count(outputs, signal.stage, &PassStages::texture) > 0)
      find_or_add(results, finished->ids[origin.place->tensor]);
  }
  if (results.empty()) return false;
  finished->network.results = results;
  const graph::NetworkStage layers(
      graph, "network", without_unused_steps(std::move(finished->network)),
      [&](network::TensorId id, auto& stage) { return texel_of(stage, finished->sources[id]); });
  const auto value = [&](const Signal& signal, Value x, Value y) {
    const auto& [place, constant] = draft.origins().at(signal);
    if (!place) return x.builder->real(constant);
    const int result = find_or_add(results, finished->ids[place->tensor]);
    return layers.load(*x.builder, result, place->channel, x, y);
  };
  for (const PassStages& pass : outputs)
    graph.read_from_network(pass.texture, texture_body(graph, pass, value));
  return true;
}

}  // namespace

void recognise_networks(graph::Graph& graph, StageId first, std::span<const PassStages> passes,
                        graph::Picture& result) {
  std::int64_t nodes = 0;
  for (StageId id = first; id < graph.size(); ++id) nodes += graph[id].body.size();
  if (nodes < fewest_weights) return;

  std::deque<LayerDraft> drafts;
  for (const PassStages& pass : passes) {
    const Size size = graph[pass.texture].size;
    if (size.width % pass.period.width != 0 || size.height % pass.period.height != 0) continue;
    const Size pixels{size.width / pass.period.width, size.height / pass.period.height};
    if (!drafts.empty() && drafts.back().pixels() == pixels && drafts.back().add(pass)) continue;
    if (!drafts.emplace_back(graph, pixels).add(pass)) drafts.pop_back();
  }
  const StageId end = graph.size();
  bool has_network = false;
  for (const LayerDraft& draft : drafts) has_network |= use_network(graph, end, draft);
  if (!has_network) return;
  const std::vector<StageId> ids = graph.sort_stages(first);
  for (StageId& id : result.stages) id = ids[id];
}

}  // namespace gaso::shader

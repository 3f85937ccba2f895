// The one change to stages that are there already: having a network compute them.
#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/graph.hpp"

namespace gaso::graph {
namespace {

void renumber(ir::Function& code, const std::vector<StageId>& ids) {
  for (ir::Node& node : code.nodes) {
    if (node.op == ir::Op::load) node.immediate = ids[node.immediate];
  }
}

void renumber(std::vector<StageId>& list, const std::vector<StageId>& ids) {
  for (StageId& id : list) id = ids[id];
}

void renumber(Stage& stage, const std::vector<StageId>& ids) {
  renumber(stage.body, ids);
  renumber(stage.gpu_body, ids);
  if (stage.shader_body) renumber(*stage.shader_body, ids);
  if (auto* opaque = std::get_if<Stage::Opaque>(&stage.kind)) renumber(opaque->inputs, ids);
  if (auto* choice = std::get_if<Stage::Choice>(&stage.kind)) renumber(choice->options, ids);
  if (stage.levels_of) stage.levels_of->image = ids[stage.levels_of->image];
  for (ir::Channel& channel : stage.channels) channel.image = ids[channel.image];
}

}  // namespace

void Graph::read_from_network(StageId id, ir::Function body) {
  ir::verify(body);
  stages_[id].shader_body = std::exchange(stages_[id].body, std::move(body));
  stages_[id].gpu_body = {};
}

std::vector<StageId> Graph::sort_stages(StageId first) {
  std::vector<StageId> ids(stages_.size(), -1);
  std::iota(ids.begin(), ids.begin() + first, 0);
  std::vector<Stage> sorted;
  const std::function<void(StageId)> place = [&](StageId id) {
    if (ids[id] >= 0) return;
    for (const StageId source : stages_[id].sources()) place(source);
    ids[id] = first + static_cast<StageId>(sorted.size());
    renumber(sorted.emplace_back(std::move(stages_[id])), ids);
  };
  for (StageId id = first; id < size(); ++id) place(id);
  std::ranges::move(sorted, stages_.begin() + first);
  for (std::vector<Port>* ports : {&inputs_, &outputs_}) {
    for (Port& port : *ports) renumber(port.picture.stages, ids);
  }
  return ids;
}

}  // namespace gaso::graph

#include "graph/history.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gaso::graph {

History::History(Graph& graph, const Layout& layout, int depth)
    : graph_(graph), layout_(layout), name_(fmt::format("#kept{}", graph.inputs().size())) {
  Layout frame = layout;
  frame.frames = 1;
  for (int age = 1; age <= depth; ++age) earlier_.push_back(graph.add_input(name_, frame));
}

void History::keep(StageId stage) const { graph_.add_output(name_, {layout_, {stage}}); }

std::optional<int> frames_remembered(const Graph& graph) {
  std::vector<int> reach(graph.size());
  const auto reach_of_input = [&](int port) {
    const std::string& name = graph.inputs()[port].name;
    const auto kept = std::ranges::find(graph.outputs(), name, &Port::name);
    if (!is_history(name) || kept == graph.outputs().end()) return 0;
    const auto age = std::ranges::count(graph.inputs().first(port + 1), name, &Port::name);
    return static_cast<int>(age) + reach[kept->picture.stage()];
  };
  // Each round follows the pictures that are kept one step further back.
  for (std::size_t round = 0; round <= graph.outputs().size(); ++round) {
    const std::vector<int> before = reach;
    for (StageId id = 0; id < graph.size(); ++id) {
      const Stage& stage = graph[id];
      if (const auto* input = stage.as<Stage::Input>()) reach[id] = reach_of_input(input->port);
      for (const StageId source : stage.inputs()) reach[id] = std::max(reach[id], reach[source]);
      for (const ir::Node& node : stage.body.nodes) {
        if (node.op == ir::Op::load) reach[id] = std::max(reach[id], reach[node.immediate]);
      }
    }
    if (reach == before) return std::ranges::max(reach);
  }
  return std::nullopt;
}

ir::Value frames_before(ir::Builder& builder, const Graph& graph, int frames) {
  const Number time{.slot = time_slot};
  const int rate = frames / graph.input().layout.frames;
  return to_int(value_of(builder, time, ir::Type::f32, {0, most_frames_counted + 1}) * rate);
}

}  // namespace gaso::graph

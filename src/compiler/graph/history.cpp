#include "graph/history.hpp"
#include <fmt/format.h>

namespace gaso::graph {

History::History(Graph& graph, const Layout& layout, int depth)
    : graph_(graph), layout_(layout), name_(fmt::format("#kept{}", graph.inputs().size())) {
  Layout frame = layout;
  frame.frames = 1;
  for (int age = 1; age <= depth; ++age) earlier_.push_back(graph.add_input(name_, frame));
}

void History::keep(StageId stage) const { graph_.add_output(name_, {layout_, {stage}}); }

ir::Value frames_before(ir::Builder& builder, const Graph& graph, int frames) {
  const Number time{.slot = time_slot};
  const int rate = frames / graph.input().layout.frames;
  return to_int(value_of(builder, time, ir::Type::f32, {0, most_frames_counted + 1}) * rate);
}

}  // namespace gaso::graph

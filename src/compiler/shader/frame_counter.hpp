#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace gaso::shader {

// The number of frames before the present one. It is kept as an image of one pixel, which the graph
// gets only when the number is first asked for, since it makes a batch run frame by frame.
class FrameCounter {
 public:
  // `frames` is the number in each batch of the picture that is being filtered.
  FrameCounter(graph::Graph& graph, int frames) : graph_(graph), frames_(frames) {}

  // An i32, which starts again from 0 after 2^24.
  ir::Value count(ir::Builder& builder);

 private:
  graph::Graph& graph_;
  int frames_;
  std::optional<graph::StageId> stage_;
};

}  // namespace gaso::shader

// Finds the passes of a shader that are layers of a convolutional network, and has a network
// compute their textures. It looks only at the IR, so it does not matter how they are written.
//
//   a(x, y) = max(0.1 + 0.2 * in(x - 1, y) + 0.3 * in(x, y) + ..., 0)
//   b(x, y) = max(0.4 + 0.5 * in(x - 1, y) + 0.6 * in(x, y) + ..., 0)
//
// become two channels of one layer, whose activation is max(sum, 0).
#pragma once

#include "graph/graph.hpp"

namespace gaso::shader {

// The stages from `first` to `texture`, which holds halves.
struct PassStages {
  graph::StageId first = 0;
  graph::StageId texture = 0;
  Size period{1, 1};  // The texels that each thread writes.
};

// `passes` are in order, and their stages are all from `first` on. Those stages get new numbers, so
// this changes `result` too.
void recognise_networks(graph::Graph& graph, graph::StageId first,
                        std::span<const PassStages> passes, graph::Picture& result);

}  // namespace gaso::shader

// The median of a window too large for a sorting network.
#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

// Finds each median a bit at a time, by counting the samples that lie below a guess. The code is
// short for any size, and the time grows with the window's area. NaN ranks above every number.
graph::StageId median_by_bisection(graph::Graph& graph, const graph::Picture& input, int size,
                                   ir::Border border);

}  // namespace gaso::filters

#pragma once

#include "filters/quotient.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

// The mean of a large window; see sliding.hpp.
graph::Picture large_box(graph::Graph& graph, const graph::Picture& input, Size window,
                         ir::Border border, Rounding rounding);

}  // namespace gaso::filters

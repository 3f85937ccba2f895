#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

// Of gray or RGB. The rectangle lies within it.
graph::Picture cut_out(graph::Graph& graph, const graph::Picture& input,
                       const graph::Extent& corner, const graph::Extent& size);

}  // namespace gaso::filters

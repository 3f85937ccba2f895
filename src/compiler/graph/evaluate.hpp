#pragma once

#include "gaso/program.hpp"
#include "graph/graph.hpp"

namespace gaso::graph {

// Interprets one stage after another on a host image: slow, and the reference for all back ends.
Image evaluate(const Graph& graph, const ConstView& input, Variables variables = {});

}  // namespace gaso::graph

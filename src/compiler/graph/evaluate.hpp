#pragma once

#include "gaso/program.hpp"
#include "graph/graph.hpp"

namespace gaso::graph {

// Interprets one stage after another on a host image: slow, and the reference for all back ends.
Image evaluate(const Graph& graph, const ConstView& input, Variables variables = {});
// For a graph whose input is of any size.
Image evaluate(const Graph& graph, std::span<const ConstView> images, Variables variables = {});

}  // namespace gaso::graph

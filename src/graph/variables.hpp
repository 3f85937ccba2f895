// Gives the `$name` uniforms of a graph their values for one call. Only errors allocate.
#pragma once

#include "gaso/program.hpp"
#include "graph/graph.hpp"

namespace gaso::graph {

// Every variable that the graph's stages use, once each.
std::vector<std::string> variable_names(const Graph& graph);
// Refuses a variable that is given twice, or is not one of `names`.
void check_variables(std::span<const std::string> names, Variables variables);
std::uint32_t bits_of(const ir::Uniform& uniform, Variables variables);

}  // namespace gaso::graph

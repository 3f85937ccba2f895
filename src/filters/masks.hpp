#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

// The level of each channel of a mask, where the picture has been filled.
inline constexpr std::string_view mask_fill_variable = "#fill";

// Makes each move of the trail, and blends nothing.
graph::Picture moved_mask(graph::Graph& graph, graph::Picture mask, const graph::Trail& trail);

}  // namespace gaso::filters

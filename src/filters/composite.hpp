// What laying one image over another involves in any format.
#pragma once

#include "filters/arguments.hpp"
#include "filters/registry.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

// The argument "other", scaled, and in the colour space of `below`. It stays YUV if it needs
// neither.
graph::Picture layer_picture(const Context& context, const Arguments& arguments,
                             const graph::Picture& below);

// The column and the row of an overlay's first pixel.
std::array<ir::Value, 2> layer_corner(graph::StageBuilder& stage, const Arguments& arguments,
                                      graph::StageId layer, graph::StageId below);
// Throws, marking the argument "other".
void check_same_size(graph::Graph& graph, const Arguments& arguments, const graph::Picture& other,
                     const graph::Picture& input);

}  // namespace gaso::filters

// What laying one image over another involves in any format.
#pragma once

#include "filters/arguments.hpp"
#include "filters/registry.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

// The image to lay over `below`, in its colour space. It stays YUV if it needs no conversion.
graph::Picture layer_picture(const Context& context, const Literal& value,
                             const graph::Picture& below);

// An overlay's "x" or "y".
ir::Value offset_value(ir::Builder& builder, const Literal& offset);
// Throws, marking the argument "other".
void check_same_size(graph::Graph& graph, const Arguments& arguments, const graph::Picture& other,
                     const graph::Picture& input);

}  // namespace gaso::filters

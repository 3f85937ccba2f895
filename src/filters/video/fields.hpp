// The even and the odd rows of interlaced video were taken at different times.
#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace gaso::filters::video {

// Applies `filter` to a whole picture made from each field alone, and takes each row of the result
// from its own field's. A progressive picture is filtered as it is.
graph::Picture by_field(graph::Graph& graph, const graph::Picture& input,
                        const std::function<graph::Picture(const graph::Picture&)>& filter);

// The picture, once its rows have moved by `rows`. An odd number swaps which field is first.
graph::Picture with_rows_moved(graph::Graph& graph, graph::Picture picture,
                               const graph::Number& rows);

}  // namespace gaso::filters::video

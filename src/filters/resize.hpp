// Resizing, for the filters that do so on their way.
#pragma once

#include "filters/arguments.hpp"
#include "filters/resampling_pass.hpp"

namespace gaso::filters {

// With square pixels.
graph::Extent shown_extent(graph::Graph& graph, const graph::Picture& picture);
graph::Picture with_square_pixels(graph::Picture picture);

Parameter method_parameter();
// By the argument "method", which is bicubic if there is none.
graph::Picture resized(graph::Graph& graph, const graph::Picture& input, const graph::Extent& to,
                       const Arguments& arguments);
// Of gray or RGB, across and down. It states no move.
graph::Picture resampled_along(graph::Graph& graph, const graph::Picture& input,
                               const std::array<Stretch, 2>& axes);

}  // namespace gaso::filters

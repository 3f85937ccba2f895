// Pillow's resize of 8-bit images, byte for byte.
#pragma once

#include "filters/resampling_pass.hpp"

namespace gaso::filters {

// For any method but `nearest`. The stretches are across and down.
graph::Picture resized_as_pillow(graph::Graph& graph, const graph::Picture& input,
                                 const std::array<Stretch, 2>& axes);

}  // namespace gaso::filters

// Pillow's resize of 8-bit images, byte for byte.
#pragma once

#include "filters/resampling_pass.hpp"

namespace gaso::filters {

// For any method but `nearest`. The stretches are across and down. Pillow 13 changed which comes
// first.
graph::Picture resized_as_pillow(graph::Graph& graph, const graph::Picture& input,
                                 const std::array<Stretch, 2>& axes, bool is_before_13);

}  // namespace gaso::filters

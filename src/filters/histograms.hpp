// What the filters that count samples share.
#pragma once

#include "filters/registry.hpp"
#include "tasks/task.hpp"

namespace gaso::filters {

// Floats are counted and looked up as the nearest of this many levels from 0 to 1.
inline constexpr int float_levels = 65536;

// The first `channels` of a gray or RGB picture, with `bin` applied to each sample, in a form that
// can be counted. `size` may be larger than the picture, which is then reflected.
graph::Picture binned(graph::Graph& graph, const graph::Picture& input, int channels,
                      const graph::Extent& size,
                      const std::function<ir::Value(ir::Value sample)>& bin);

// Floats, with each colour channel of each frame brought into 0..1 from the least range that holds
// both that and all of its finite samples. Integers, and floats that lie within it, are unchanged.
graph::Picture within_levels(graph::Graph& graph, const graph::Picture& input);

// `threshold(otsu)`.
graph::Picture otsu_threshold(graph::Graph& graph, const graph::Picture& input);

}  // namespace gaso::filters

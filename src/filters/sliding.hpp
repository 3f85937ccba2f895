// Sums and extremes over a window, at a cost that hardly depends on its size.
#pragma once

#include <functional>
#include <string>

#include "graph/graph.hpp"

namespace gaso::filters {

enum class Reduction : std::uint8_t { sum, least, greatest };

// Channel by channel. An empty pixel changes nothing.
ir::Values joined(Reduction reduction, ir::Values a, const ir::Values& b);
// Joins `tap(k)` for k from 0 to `count` - 1 as a tree, whose branches neighbouring pixels share.
ir::Values joined(Reduction reduction, int count, const std::function<ir::Values(int k)>& tap);

// A centred window. Integer sums may wrap.
struct SlidingWindow {
  std::string name;
  Reduction reduction = Reduction::sum;
  Size size;
  ir::Border border = ir::Border::clamp;
};

// Below this, taking each tap is as quick, and can be fused with other filters.
bool is_large(Size window);

// These add stages that are parts of a window, and return the last.
graph::StageId slide_rectangle(graph::Graph& graph, graph::StageId from,
                               const SlidingWindow& window,
                               graph::WindowPart::Keep keep = graph::WindowPart::Keep::image);
// Over the middle row and the middle column. Not for sums.
graph::StageId slide_cross(graph::Graph& graph, graph::StageId from, const SlidingWindow& window);

}  // namespace gaso::filters

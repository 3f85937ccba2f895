#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

enum class Chroma : std::uint8_t { bilinear, nearest };

// Red, green and blue at the stage's own pixel, as levels that are not yet clamped. It may add
// stages to the graph, ahead of the one being built. The picture's tags must be complete.
ir::Values rgb_levels(graph::Graph& graph, graph::StageBuilder& stage, const graph::Picture& yuv,
                      Chroma chroma);
ir::Value luma_level(graph::StageBuilder& stage, const graph::Picture& yuv);

}  // namespace gaso::filters

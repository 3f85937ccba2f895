#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

// A gray or RGB picture with the curve and primaries of `model`, and with samples of `type`, such
// that it looks the same. HDR is tone-mapped, and SDR's white lands where BT.2408 puts it in HDR.
graph::Picture in_colours_of(graph::Graph& graph, const graph::Picture& input, const Tags& model,
                             SampleType type);

// In cd/m². BT.2408 puts SDR's white here in HDR.
inline constexpr double sdr_white = 203;
// The light that linearize gives for that white.
double light_of_white(Transfer coding);

}  // namespace gaso::filters

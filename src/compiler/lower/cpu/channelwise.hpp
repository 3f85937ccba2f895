// Finds the stages that treat all channels alike, so that a CPU need not shuffle them apart.
//
//   r = f(in.r(x - 1), in.r(x)), and so g and b    ->    sample(i) = f(row(i - 3), row(i))
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// How many channels a pixel has in a channelwise plan. A stage within a filter may hold several
// pixels, one after another, and then has a plane for each.
int pixel_channels(const graph::Graph& graph);

// Whether each channel of the stage is the same function of the same channel of nearby pixels.
bool is_channelwise(const graph::Graph& graph, StageId id);

}  // namespace gaso::lower

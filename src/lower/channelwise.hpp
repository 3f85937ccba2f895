#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// Whether each channel of the stage is the same function of the same channel of nearby pixels.
bool is_channelwise(const graph::Graph& graph, StageId id);

}  // namespace gaso::lower

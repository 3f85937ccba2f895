// Makes one table of a run of stages that takes each byte to a byte, if they have a table anyway or
// are costly. No bit changes.
//
//   a = 255 - in;  b = gamma[a];  c = int(b · 1.25 - 31.4)    ->    c = all_three[in]
#pragma once

#include <map>

#include "graph/graph.hpp"

namespace gaso::lower {

// The new bodies, for the stages that get one.
std::map<graph::StageId, ir::Function> compose_curves(const graph::Graph& graph);

}  // namespace gaso::lower

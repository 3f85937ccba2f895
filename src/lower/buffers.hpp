// How stages lie in memory.
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// The stage as a whole image. Those that gaso lays out itself are planar unless `interleave`,
// and take the narrowest storage that holds their values.
Buffer buffer_for(const graph::Graph& graph, StageId id, bool interleave);

// Gives the kernel's tiles room for their largest rectangles.
void place_tiles(Kernel& kernel, const Target& target);
// Gives temporaries their places, reusing those that no later kernel reads.
void place_temporaries(Plan& plan, const Target& target);

}  // namespace gaso::lower

// How stages lie in memory.
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// The stage as a whole image. Those that gaso lays out itself take the narrowest storage that holds
// their values, and mostly have so many `interleaved` channels in a plane.
Buffer buffer_for(const graph::Graph& graph, StageId id, const Target& target, int interleaved);

// Gives the kernel's tiles room for their largest rectangles.
void place_tiles(Kernel& kernel, const Target& target);
void set_strides(Buffer& temporary, const Target& target);
// Gives temporaries their places, reusing those that no later kernel reads.
void place_temporaries(Plan& plan, int frames, const std::function<bool(StageId)>& is_placed);

}  // namespace gaso::lower

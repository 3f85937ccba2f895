// Schedules for stages whose size is known only at each call. They cannot be written to memory, so
// a GPU inlines them. A CPU keeps the costly ones in tiles of whole rows, each as long as its frame
// needs.
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Stages that go to memory, so that the rows of those tiles are known before the call.
std::vector<StageId> pinned_by_whole_rows(const Analysis& analysis);

// Stages that lead from a resampling of varying size to an output one pixel at a time. The cost of
// its loops is only a guess, which would swamp the sure gain of inlining these.
std::vector<StageId> tails_of_varying_work(const Analysis& analysis);

// For a graph that has no schedule. Throws if such stages are why: they are too long to inline.
void reject_long_varying_work(const Analysis& analysis);

// Moves the stages that deserve such a tile out of the phases that inline them.
void add_row_tiles(const Analysis& analysis, KernelSchedule& kernel);
// Tells those tiles which of the kernel's uniforms is their width, and lets their interiors reach
// it.
void pass_row_widths(const Analysis& analysis, Kernel& kernel);

}  // namespace gaso::lower

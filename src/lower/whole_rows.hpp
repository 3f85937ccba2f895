// Schedules for stages whose size is known only at each call. They cannot be written to memory, so
// a GPU inlines them. A CPU keeps the costly ones in tiles of whole rows, each as long as its frame
// needs.
#pragma once

#include "lower/schedule.hpp"

namespace gaso::lower {

// Stages that go to memory, so that the rows of those tiles are known before the call.
std::vector<StageId> pinned_by_whole_rows(const Analysis& analysis);

// Moves the stages that deserve such a tile out of the phases that inline them.
void add_row_tiles(const Analysis& analysis, KernelSchedule& kernel);
// Tells those tiles which of the kernel's uniforms is their width.
void pass_row_widths(const Analysis& analysis, Kernel& kernel);

}  // namespace gaso::lower

// A core that reads several rows side by side foresees none of them, and waits for memory at each
// line. So while a group works, the rows that the group below it will add are fetched.
//
//   4 rows of in(x, y - 1) + in(x, y + 1)    ->    prefetch in(x, y + 5) to in(x, y + 8)
#pragma once

#include <map>

#include "lower/plan.hpp"

namespace gaso::lower {

// Counted from the row of one of the group's reads, upwards if `step` is -1.
struct NextRows {
  int first = 0;
  int count = 0;
  int step = 1;
};

// By that read. There is one for each plane in memory whose rows follow y evenly.
std::map<ir::Id, NextRows> next_rows(const ir::Function& code, std::span<const Buffer> buffers,
                                     int y_step);

// A turn's lanes each go along a row of their own. For a read of each plane that is read so, the
// columns from one group's to the next's.
std::map<ir::Id, int> next_columns(const ir::Function& code, std::span<const Buffer> buffers,
                                   int y_step);

}  // namespace gaso::lower

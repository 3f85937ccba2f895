// Lets a CPU compute a phase's margin in vectors, from copies that have the border written out.
// For a window of five columns, at the left side of a row that starts with a, b, c:
//
//   pixel(x) = in(clamp(x - 2)) + ...    ->    copy = a a a b c ...; group(x) = copy(x) + ...
#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

// Gives halo copies to the phases that they serve rightly and that gain by them.
void find_halo_copies(const Analysis& analysis, Kernel& kernel);
// Comes once `find_regions` has given them their rows and columns.
void drop_large_halo_copies(Kernel& kernel);

}  // namespace gaso::lower

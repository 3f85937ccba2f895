// Lets a CPU compute a phase's rim in vectors, from copies that have the border written out.
#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

// Gives aprons to the phases that they serve rightly and that gain by them. Needs the regions.
void find_aprons(const Analysis& analysis, Kernel& kernel);

}  // namespace gaso::lower

#pragma once

#include "gaso/cuda.hpp"

namespace gaso::cuda {

// Run on the fake driver and on a GPU alike.
void check_flat_copies(const StreamRef& stream);
void check_copies_of_regions(const StreamRef& stream);
void check_fills(const StreamRef& stream);

}  // namespace gaso::cuda

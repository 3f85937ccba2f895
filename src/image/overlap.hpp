#pragma once

#include "gaso/image.hpp"

namespace gaso {

// False only if the views share no byte. It may be true of views that interleave irregularly.
bool may_overlap(const ConstView& a, const ConstView& b);

}  // namespace gaso

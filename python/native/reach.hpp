#pragma once

#include <array>

#include "gaso/pipeline.hpp"

namespace gaso::python {

// What a part of an image needs, along one axis, to give the same pixels as the whole.
struct Reach {
  int margin = 0;  // How far to each side a pixel of the result can see.
  int period = 1;  // The part must start at a multiple of this, as for a dither's pattern.
};

// Across, then down. Throws UsageError if nothing would do.
std::array<Reach, 2> reach_of(const Pipeline& pipeline, const Layout& input);

}  // namespace gaso::python

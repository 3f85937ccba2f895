#pragma once

#include "gaso/pipeline.hpp"
#include "image/layout.hpp"

namespace gaso::python {

// How far to each side a pixel of the result can see in the input. Any part of an image, with that
// margin, then gives the same pixels as the whole. Throws UsageError if no margin would do.
Size reach_of(const Pipeline& pipeline, const Layout& input);

}  // namespace gaso::python

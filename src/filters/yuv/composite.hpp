// Laying an image over YUV plane by plane, so that what it does not cover stays as it is.
#pragma once

#include "filters/yuv/call.hpp"

namespace gaso::filters::yuv {

// For `overlay` and `blend`.
graph::Picture composite(const Call& call);

}  // namespace gaso::filters::yuv

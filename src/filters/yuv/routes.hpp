#pragma once

#include "filters/yuv/call.hpp"

namespace gaso::filters::yuv {

// Applies a filter that knows nothing of YUV: plane by plane if the table in routes.cpp has a way,
// and otherwise through RGB.
graph::Picture route(const Call& call);

}  // namespace gaso::filters::yuv

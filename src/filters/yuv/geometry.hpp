// Filters that move pixels, on YUV. Chroma ends up where the input's siting says it is.
#pragma once

#include "filters/yuv/call.hpp"

namespace gaso::filters::yuv {

graph::Picture crop(const Call& call);
graph::Picture center_crop(const Call& call);
graph::Picture pad(const Call& call);
graph::Picture flip(const Call& call);
graph::Picture transpose(const Call& call);
graph::Picture rotate(const Call& call);
// For a filter with a "matrix", or one that works out the places in some other way.
graph::Picture warp(const Call& call);

// `input` at (left, top) in a picture of `size`, amid the arguments' "fill".
graph::Picture framed(const Context& context, const graph::Picture& input, int left, int top,
                      Size size, const Arguments& arguments);

}  // namespace gaso::filters::yuv

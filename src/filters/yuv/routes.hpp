// Ways to give YUV to a filter that knows only gray and RGB. An entry names one as its `on_yuv`.
#pragma once

#include "filters/yuv/call.hpp"

namespace gaso::filters::yuv {

// Plane by plane, with windows that are scaled to chroma.
graph::Picture blur(const Call& call);
graph::Picture separable(const Call& call);
graph::Picture convolve(const Call& call);
graph::Picture rank(const Call& call);
graph::Picture bilateral(const Call& call);
graph::Picture invert(const Call& call);
// The result is in full range, so that its luma is the measure itself.
graph::Picture measure(const Call& call);

// On luma as a gray picture: of 8 bits if it has no more, and otherwise of floats.
graph::Picture on_luma(const Call& call);
graph::Picture on_luma_keeping_chroma(const Call& call);

// For filters whose result is not for YUV to hold. The second keeps f16 as it is.
graph::Picture stay_in_rgb(const Call& call);
graph::Picture stay_in_rgb_of_its_floats(const Call& call);
// A user's kernel is written for one sample type, so it gets RGB of the input's.
graph::Picture cuda_kernel(const Call& call);
// For a filter of alpha, which YUV does not have.
graph::Picture unchanged(const Call& call);

}  // namespace gaso::filters::yuv

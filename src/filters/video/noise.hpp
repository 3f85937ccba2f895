#pragma once

#include "filters/video/planes.hpp"

namespace gaso::filters::video {

// A stage of one pixel: the variance of the plane's noise, in stored numbers. It reads the same
// number of pixels whatever the plane's size.
graph::StageId estimate_noise(graph::Graph& graph, const Plane& plane);

}  // namespace gaso::filters::video

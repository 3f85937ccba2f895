#pragma once

#include "shader/shader.hpp"

namespace gaso::shader {

// Runs the image shader of a Shadertoy, with the call's input as iChannel0.
graph::Picture apply_shadertoy(graph::Graph& graph, Call call, const DiskCache& cache);

}  // namespace gaso::shader

#pragma once

#include "shader/mpv/hooks.hpp"

namespace gaso::filters::mpv {

// The first `channels` of the plane, in a texture of `size` in which the picture lies at `area`.
// The kernel is Catmull-Rom, widened to shrink, and the edge is repeated beyond the texture.
shader::mpv::Plane scaled(graph::Graph& graph, const shader::mpv::Plane& plane, int channels,
                          Size size, const shader::mpv::Area& area);

}  // namespace gaso::filters::mpv

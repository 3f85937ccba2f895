// Between YUV and RGB, and from one kind of YUV to another.
#pragma once

#include "filters/yuv/grid.hpp"

namespace gaso::filters::yuv {

// To a gray or RGB format, with levels clamped to 0..1. The tags stay, for the way back.
graph::Picture to_rgb(graph::Graph& graph, const graph::Picture& input, const Format& to,
                      Chroma method);

// From gray or RGB, without its alpha. `to` has the input's size and a matrix and range, and
// chroma is taken for the places of `grid`.
graph::Picture from_rgb(graph::Graph& graph, const graph::Picture& input, const Layout& to,
                        const Grid& grid, Chroma method);

// The same for progressive chroma that is the mean of the pixels that it covers. Each pixel is read
// only once, so the filter that makes it need not write it to memory.
graph::Picture from_rgb_in_cells(graph::Graph& graph, const graph::Picture& input,
                                 const Layout& to);

// To another subsampling, siting, depth, packing, range or matrix. Nothing is clamped to RGB.
graph::Picture recoded(graph::Graph& graph, const graph::Picture& input, const Layout& to,
                       Chroma method);

}  // namespace gaso::filters::yuv

// A wide blur of bytes as a narrow one of a smaller image, whose time hardly grows with its width.
#pragma once

#include "filters/blend.hpp"

namespace gaso::filters {

// The passes that blur by `taps` across and down, which are symmetric. There are none if that would
// be no faster, or if it could be off by `tolerance` of full scale for some picture.
std::optional<Blend> blur_by_pyramid(graph::Graph& graph, const std::string& name,
                                     const graph::Extent& size,
                                     const std::array<std::vector<double>, 2>& taps,
                                     ir::Border border, double tolerance);

}  // namespace gaso::filters

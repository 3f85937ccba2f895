// The filters for video treat luma, chroma and RGB alike, as stored numbers.
#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace gaso::filters::video {

struct Plane {
  graph::Picture picture;   // Gray, RGB, or the two channels of chroma.
  double span = 1;          // The stored numbers from level 0 to level 1.
  std::size_t colours = 1;  // The channels before any straight alpha.

  SampleType type() const { return picture.layout.format.type; }
};

// `filter` returns a stage of the plane's size and type.
graph::Picture map_planes(graph::Graph& graph, const graph::Picture& input,
                          const std::function<graph::StageId(const Plane& plane)>& filter);

// The same numbers as f32.
ir::Values to_floats(ir::Values pixel);

}  // namespace gaso::filters::video

// YUV as two pictures that any filter can take: luma as gray, and chroma as two plain channels.
#pragma once

#include <functional>

#include "filters/yuv/coding.hpp"
#include "graph/graph.hpp"

namespace gaso::filters::yuv {

enum class Domain : std::uint8_t {
  // The samples as they are, which is as fast as a gray image. It suits a filter that treats all
  // levels alike, so that it does not matter where black is.
  codes,
  // f32, in which 0 is black or neutral and luma's white is 1.
  levels,
};

graph::Picture plane_of(graph::Graph& graph, const graph::Picture& yuv, Plane plane, Domain domain);

// The other way. The result has the format and range of `model`, and the rest from `luma`.
graph::Picture joined(graph::Graph& graph, const Layout& model, const graph::Picture& luma,
                      const graph::Picture& chroma, Domain domain,
                      Rounding rounding = Rounding::nearest);

using PlaneFilter = std::function<graph::Picture(const graph::Picture& picture, Plane plane)>;

// Both of those, with `filter` between them.
graph::Picture map_planes(graph::Graph& graph, const graph::Picture& yuv, Domain domain,
                          const PlaneFilter& filter, Rounding rounding = Rounding::nearest);

}  // namespace gaso::filters::yuv

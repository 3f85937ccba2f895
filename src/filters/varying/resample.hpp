// Resizing between sizes that are known only at each call. No table could be made ahead, so the
// kernel works out its own weights.
#pragma once

#include "filters/resampling.hpp"
#include "graph/graph.hpp"

// A resize that is put off until a crop says which part of it is wanted.
struct gaso::graph::Unfinished {
  NumberPair size;
  filters::Method method = filters::Method::bicubic;
  bool antialias = true;
};

namespace gaso::filters::varying {

// Of a picture of either kind.
graph::NumberPair size_at_call(const graph::Graph& graph, const graph::Picture& picture);

// The part of an unfinished picture that has this `size` and starts at `origin`. Beyond its edge,
// the edge is repeated.
graph::Picture finished(graph::Graph& graph, const graph::Picture& picture,
                        const graph::NumberPair& origin, Size size);

}  // namespace gaso::filters::varying

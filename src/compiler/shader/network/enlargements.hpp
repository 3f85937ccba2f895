// Some networks enlarge their features by sampling them, in the pass that adds them up:
//
//   a(x, y) = 0.2 * bilinear(in, (x - 2) / 4, y / 4) + 0.3 * bilinear(in, x / 4, y / 4) + ...
//
// With each enlarged texture as a stage, the values are the same, and the pass is a plain layer:
//
//   big(x, y) = bilinear(in, x / 4, y / 4)
//   a(x, y) = 0.2 * big(x - 2, y) + 0.3 * big(x, y) + ...
#pragma once

#include <map>

#include "graph/graph.hpp"

namespace gaso::shader {

class Enlargements {
 public:
  explicit Enlargements(graph::Graph& graph) : graph_(graph) {}

  // Rewrites a pass of that size, if it has enough samples to be a layer. Passes share the stages
  // that it adds.
  ir::Function used_in(ir::Function pass, Size size);

 private:
  graph::StageId enlarged(graph::StageId source, Size size);

  graph::Graph& graph_;
  std::map<std::array<int, 3>, graph::StageId> stages_;  // By source, width and height.
};

}  // namespace gaso::shader

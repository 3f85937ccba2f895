// torchvision's colour functions, which the random filters are made of too.
#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

// The colour samples of one pixel, as floats on the samples' scale. Each step ends as torchvision's
// does, by clamping and by rounding integers down. A factor of 1, or a shift of 0, changes nothing.
class Colour {
 public:
  Colour(const ir::Values& pixel, const graph::Picture& picture);

  ir::Value gray() const;
  void brighten(ir::Value factor);
  void saturate(ir::Value factor);
  void shift_hue(ir::Value turns);
  // Moves each sample away from `other`, or towards it.
  void blend(ir::Value other, ir::Value factor);
  // With its alpha again.
  ir::Values pixel() const;

  ir::Value settled(ir::Value sample) const;

  ir::Values samples;  // Red first, whatever the order of the format.

 private:
  ir::Values alpha_;
  Format format_;
};

// A stage that changes each pixel's colour.
graph::Picture recoloured(graph::Graph& graph, std::string name, const graph::Picture& input,
                          const std::function<void(graph::StageBuilder&, Colour&)>& change);
// The mean of the picture's gray, for any stage to read.
using Reading = std::function<ir::Value(graph::StageBuilder&)>;
Reading mean_gray(graph::Graph& graph, const graph::Picture& input);

}  // namespace gaso::filters

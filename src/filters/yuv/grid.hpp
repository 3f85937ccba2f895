// Where chroma samples lie among the pixels, and moving them to other places.
#pragma once

#include "graph/graph.hpp"

namespace gaso::filters::yuv {

// Along one axis, sample i lies on pixel `step * i + origin / 2`.
struct Spacing {
  int step = 1;
  int origin = 0;
  bool fields = false;  // Its samples belong to the two fields in turn, as the pixels do.

  bool operator==(const Spacing&) const = default;
};

// By default, the pixels themselves.
struct Grid {
  Spacing across;
  Spacing down;

  bool operator==(const Grid&) const = default;
};

Grid chroma_grid(const Layout& layout);
// With each sample in the middle of the pixels that it covers.
Grid centred(Grid grid);

enum class Chroma : std::uint8_t { bilinear, nearest };

struct Sums {
  ir::Values values;  // Of the type of the samples, which are multiplied by `gain`.
  int gain = 1;
};

// The samples of `source`, which lie on `from`, at the place on `to` of the stage's own pixel.
// `rows` is that stage's height. It may add a stage to the graph, ahead of the one being built.
Sums resampled(graph::Graph& graph, graph::StageBuilder& stage, int rows, graph::StageId source,
               const Grid& from, const Grid& to, Chroma method);

// The same as a stage of its own, divided by the gain. Whole numbers are rounded.
graph::StageId regridded(graph::Graph& graph, graph::StageId source, const Grid& from,
                         const Grid& to, Size size, Chroma method = Chroma::bilinear);

}  // namespace gaso::filters::yuv

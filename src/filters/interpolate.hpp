// Reads an image between its pixels.
#pragma once

#include "filters/arguments.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

// Bytes are blended with whole weights, which place them to within one of this many in a pixel.
inline constexpr int position_steps = 1 << 12;

// Along one axis, with pixel centres at whole numbers.
struct Position {
  ir::Value head;
  std::optional<ir::Value> tail;  // See Precise.
  // If so, `head` rounds down to a count of steps, and is known to be under 100,000 pixels. It
  // serves only for blending bytes.
  bool counts_steps = false;
};

Parameter interpolation_parameter();

// The samples at (x, y), by `method`, with the arguments' "fill" beyond the edge. Any position will
// do; one that is not a number is beyond the edge.
ir::Values interpolated(graph::StageBuilder& stage, const graph::Picture& input, const Position& x,
                        const Position& y, std::string_view method, const Arguments& arguments);

}  // namespace gaso::filters

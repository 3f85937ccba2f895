// Reads an image between its pixels.
#pragma once

#include "filters/arguments.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

// Along one axis, with pixel centres at whole numbers.
struct Position {
  ir::Value head;
  std::optional<ir::Value> tail;  // See Precise.
  bool is_near = false;           // It is known to lie within 100,000 pixels of the origin.
};

Parameter interpolation_parameter();

// The samples at (x, y), by `method`, with the arguments' "fill" beyond the edge. Any position will
// do; one that is not a number is beyond the edge.
ir::Values interpolated(graph::StageBuilder& stage, const graph::Picture& input, const Position& x,
                        const Position& y, std::string_view method, const Arguments& arguments);

}  // namespace gaso::filters

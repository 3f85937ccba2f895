// One direction of a resize as a stage that looks its weights up in tables.
#pragma once

#include "filters/blend.hpp"
#include "filters/resampling.hpp"

namespace gaso::filters {

// What a pass reads.
enum class Samples : std::uint8_t {
  bytes,   // The input's u8 samples, with whole weights. Only a pass down can.
  finite,  // Floats that come from integers, directly or through a table.
  floats,
};

// One axis of a resize, whose lengths may be known only at the call.
struct Stretch {
  graph::Number from;
  graph::Number to;
  std::function<Resampling(int from, int to)> resampling;
  bool enlarges = false;  // A guard ensures that it never shrinks.

  Resampling example() const { return resampling(from.whole(), to.whole()); }
  bool varies() const { return !from.is_constant() || !to.is_constant(); }
};

// `axis` is 0 across and 1 down.
SumPass resampling_pass(graph::Graph& graph, std::string name, int axis, const graph::Extent& size,
                        Stretch stretch, Samples samples);

}  // namespace gaso::filters

// The tables of a resize: made now if its sizes are known, and otherwise at each call.
#pragma once

#include "graph/graph.hpp"

namespace gaso::graph {

struct WeightTables {
  tasks::WeightTable example;
  std::shared_ptr<const ir::Table> windows;
  std::shared_ptr<const ir::Table> weights;  // Null if the span is 0.
  Number rounds;                             // The span over `taps_in_a_round`, less 1.
};

// `layout_for` is given the two lengths.
WeightTables weight_tables(Graph& graph, const Number& from, const Number& to, int taps_in_a_round,
                           const std::function<tasks::WeightTable(int from, int to)>& layout_for,
                           bool enlarges = false);

// The weights, or else the windows.
ir::Table made_table(const tasks::WeightTable& layout, bool is_weights);

}  // namespace gaso::graph

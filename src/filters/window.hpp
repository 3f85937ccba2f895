// Weighted sums of neighbouring pixels. Integer channels stay integers, and may wrap.
#pragma once

#include <functional>
#include <vector>

#include "filters/arguments.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

inline constexpr int largest_radius = 4096;
inline constexpr int largest_size = 2 * largest_radius + 1;
// Windows with more taps than these become loops.
inline constexpr int longest_written_line = 32;
inline constexpr int largest_written_area = 81;

// Pixel (x, y) of the result has its first tap at (x·step.width + left, y·step.height + top).
struct Window {
  Size size;
  std::vector<double> weights;  // Row by row.
  int left = 0;
  int top = 0;
  Size step{1, 1};
  ir::Border border = ir::Border::inside;
};

Window centred_window(Size size, std::vector<double> weights, ir::Border border);
ir::Values weighted_sum(graph::StageBuilder& stage, graph::StageId from, const Window& window);

struct Tap {
  ir::Values pixel;
  // Gives the weight in the type of a channel. If null, it is 1.
  std::function<ir::Value(ir::Type)> weight;
};

// The sum of `tap(k)` for k from 0 to `count` - 1: written out if short, and otherwise a loop.
ir::Values sum_of_taps(ir::Builder& builder, int count, const std::function<Tap(ir::Value k)>& tap);

// A copy with the border written out `halo` pixels wide, so that loops need no tests for it.
graph::StageId with_halo(graph::Graph& graph, graph::StageId from, int halo, ir::Border border,
                         const std::function<ir::Value(ir::Value)>& change);

// Each pixel of `cells` holds those of a cell, row by row. This takes the stage's own from there.
ir::Values pixel_in_cell(graph::StageBuilder& stage, graph::StageId cells, Size cell, int channels);

Parameter border_parameter();
ir::Border border_of(const Arguments& arguments);
// For Parameter::check, on the size of a window.
void check_odd(const Literal& size);

}  // namespace gaso::filters

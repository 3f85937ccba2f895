// A warp reads a few neighbouring pixels at a place that it computes. Nearly all such windows lie
// well inside the image, so a group tests each window once and applies no border to its pixels.
//
//   a = in(i, j, zero)              k = clamp(i, 3, width - 9); l = clamp(j, 0, height - 1)
//   b = in(i + 1, j, zero)     ->   a = read(k, l); b = read(k + 1, l)
//                                   missed = k != i or l != j
//
// A group that has missed is computed again by the routine for one pixel. The reads are marked
// Border::far_inside: their row exists, and there is room to load them as whole words.
#pragma once

#include <map>

#include "graph/graph.hpp"
#include "lower/coordinates.hpp"

namespace gaso::lower {

// In bytes.
inline constexpr int room_before_gather = 3;
inline constexpr int room_after_gather = 7;

// A load's place in its window, and the window's size, along each axis.
struct Gather {
  std::array<int, 2> place{};
  std::array<int, 2> span{};
};

// The loads of a stage that are worth treating so. `is_scattered` tells them from loads whose
// column follows only x and whose row only y.
std::map<ir::Id, Gather> find_gathers(const graph::Graph& graph, const ir::Function& body,
                                      const std::function<bool(ir::Id)>& is_scattered);

// A sum without its constant, and that constant if it is small.
std::pair<ir::Id, int> split_offset(const ir::Function& code, ir::Id id);

}  // namespace gaso::lower

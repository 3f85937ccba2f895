// Skips the costly side of a `select` where no pixel at hand takes it.
//
//   a = costly(p); b = costly(q)          if (c or d) { a = costly(p); b = costly(q) }
//   r = select(c, a, 0)              ->   r = select(c, a, 0)
//   s = select(d, b, 0)                   s = select(d, b, 0)
//
// The selects stay, so a back end that ignores the branches gets the same results.
#pragma once

#include <span>
#include <vector>

#include "ir/function.hpp"

namespace gaso::lower {

// The nodes from `first` up to `end` are needed only if one of `conditions` is `when`.
struct Branch {
  ir::Id first = 0;
  ir::Id end = 0;
  std::vector<ir::Id> conditions;
  bool when = true;
};

// For each node of a stage, what its copies should have as their `immediate` if it is a select
// that is worth a branch, and otherwise 0. `costs` are those of the nodes, for one pixel.
std::vector<int> branch_marks(const ir::Function& body, std::span<const double> costs, int stage);

// Reorders code whose selects have those marks, and returns its branches, the outer ones first.
std::vector<Branch> place_branches(ir::Function& code);

}  // namespace gaso::lower

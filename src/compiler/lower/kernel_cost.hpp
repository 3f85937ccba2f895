// The best shapes and block for one kernel, and what it then costs.
#pragma once

#include <limits>

#include "lower/schedule.hpp"

namespace gaso::lower {

struct PricedKernel {
  KernelSchedule schedule;
  double cost = std::numeric_limits<double>::infinity();  // So it stays, if it cannot be built.
};

struct KernelCost {
  PricedKernel best;
  std::vector<StageId> sources;  // Every stage that it reads; only their placements matter.
};

// The kernel that writes `result` to memory, with the tiles and inlined stages that it reaches.
KernelCost estimate_kernel(const Analysis& analysis, std::span<const Placement> placements,
                           StageId result);

}  // namespace gaso::lower

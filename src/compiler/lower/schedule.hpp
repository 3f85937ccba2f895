// Decides which stages share a kernel, and the shapes of its blocks and groups.
#pragma once

#include "lower/phase_cost.hpp"

namespace gaso::lower {

struct PhaseSchedule {
  StageId stage = 0;
  std::vector<StageId> inlined;
  Size shape;
  bool slides = false;  // See Phase::slides.

  // All that it computes.
  std::vector<StageId> stages() const;
};

struct KernelSchedule {
  std::vector<PhaseSchedule> phases;  // In running order.
  Size block;
  int threads = 1;
};

struct ScheduleOptions {
  bool fuse_filters = true;
  bool use_tiles = true;
};

using Schedule = std::vector<KernelSchedule>;

// The stages that the phase reads and does not compute, in order.
std::vector<StageId> sources_of(const Analysis& analysis, const PhaseSchedule& phase);

Schedule choose_schedule(const Analysis& analysis, const ScheduleOptions& options);
// Equal for graphs whose stages have the same code, so that a schedule for one serves the others.
std::string structure_of(const Analysis& analysis);
// The best with each stage placed as given; empty if that cannot be done.
Schedule schedule_with(const Analysis& analysis, std::vector<Placement> placements);

// Its temporaries are yet to be placed.
Plan plan_of(const Analysis& analysis, std::vector<Kernel> kernels);
// Any schedule gives the same pixels, as long as its blocks are multiples of its last shapes.
Plan make_plan(const Analysis& analysis, const Schedule& schedule);
// As the one in plan.hpp, with `choose` in place of `choose_schedule`.
using Scheduler = std::function<Schedule(const Analysis&, const ScheduleOptions&)>;
Plan make_plan(const graph::Graph& graph, const Target& target, bool fuse, const Scheduler& choose);

}  // namespace gaso::lower

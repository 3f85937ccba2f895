#include "lower/window_neighbours.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gaso::lower {
namespace {

using Keep = graph::WindowPart::Keep;

// For one pixel. A GPU's group then has up to 16 copies of it.
constexpr double most_work_after = 150;

class Neighbours {
 public:
  Neighbours(const Analysis& analysis, const Schedule& schedule, WindowParts& parts)
      : analysis_(analysis), parts_(parts) {
    for (const KernelSchedule& kernel : schedule) {
      for (const PhaseSchedule& phase : kernel.phases) {
        for (const StageId id : sources_of(analysis, phase))
          readers_[id].insert(kernel.phases.back().stage);
      }
    }
  }

  void join_after(const PhaseSchedule& phase) {
    if (work_of(phase) > most_work_after) return;
    for (const StageId id : sources_of(analysis_, phase)) {
      if (!analysis_.graph[id].window_part || !analysis_.is_private(id) ||
          readers_.at(id).size() > 1)
        continue;
      parts_[id]->keep = Keep::inlined;
      return take(phase, Keep::image);
    }
  }

  // Cells overlap, so this is computed several times. That must cost less than its trip through
  // memory.
  void join_before(const PhaseSchedule& phase) {
    const auto is_part = [&](StageId id) { return parts_[id].has_value(); };
    if (!analysis_.is_private(phase.stage) || !std::ranges::all_of(readers_[phase.stage], is_part))
      return;
    double read = 0;
    for (const StageId id : sources_of(analysis_, phase)) read += bytes_in_a_pixel(id);
    const double bytes = bytes_in_a_pixel(phase.stage);
    const double again = times_read(phase.stage) - 1;
    if (read <= bytes && again * work_of(phase) < 2 * bytes * analysis_.target.costs.byte)
      take(phase, Keep::inlined);
  }

 private:
  double bytes_in_a_pixel(StageId id) const {
    return 1.0 * analysis_.buffers[id].pixel_bytes() * analysis_.buffers[id].plane_count();
  }

  // Infinite unless each pixel reads only its own place.
  double work_of(const PhaseSchedule& phase) const {
    // For each channel. A CPU is quick at it only in code that has nothing wider than bytes.
    const double lookup = analysis_.target.has_vector_lanes ? INFINITY : 8;
    double work = 0;
    for (const StageId id : phase.stages()) {
      const graph::Stage& stage = analysis_.graph[id];
      const Summary& summary = analysis_.summaries[id];
      const auto is_in_place = [&](const Access& access) {
        return analysis_.graph[access.stage].extent == stage.extent && access.is_in_place();
      };
      if (!stage.inputs().empty() || !std::ranges::all_of(summary.accesses, is_in_place))
        return INFINITY;
      work += summary.work + (summary.lookup_bytes > 0 ? lookup * stage.channels.size() : 0);
    }
    return work;
  }

  double times_read(StageId source) const {
    const auto area = [&](StageId id) {
      return 1.0 * analysis_.graph[id].size.width * analysis_.graph[id].size.height;
    };
    double reads = 0;
    for (const StageId id : readers_.at(source)) {
      const int rows = parts_[id]->cell.height;
      double points = 1;
      for (const Access& access : analysis_.summaries[id].accesses) {
        if (access.stage == source) points = std::max(points, access.points);
      }
      reads += (points + rows - 1) / rows * area(id);
    }
    return reads / area(source);
  }

  void take(const PhaseSchedule& phase, Keep keep) {
    for (const StageId id : phase.inlined) parts_[id] = {Keep::inlined};
    parts_[phase.stage] = {keep};
  }

  const Analysis& analysis_;
  WindowParts& parts_;
  std::map<StageId, std::set<StageId>> readers_;  // The kernels, by their results.
};

}  // namespace

WindowParts window_parts(const Analysis& analysis, const Schedule& schedule, bool fuse) {
  WindowParts parts;
  for (StageId id = 0; id < analysis.graph.size(); ++id)
    parts.push_back(analysis.graph[id].window_part);
  if (!fuse || std::ranges::count(analysis.pinned, true) == 0) return parts;
  Neighbours neighbours(analysis, schedule, parts);
  for (const auto join : {&Neighbours::join_after, &Neighbours::join_before}) {
    for (const KernelSchedule& kernel : schedule) {
      if (kernel.phases.size() == 1 && !parts[kernel.phases[0].stage])
        (neighbours.*join)(kernel.phases[0]);
    }
  }
  return parts;
}

}  // namespace gaso::lower

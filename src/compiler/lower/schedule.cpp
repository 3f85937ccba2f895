#include "lower/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "lower/kernel_cost.hpp"

namespace gaso::lower {
namespace {

class Search {
 public:
  Search(const Analysis& analysis, std::vector<Placement> placements)
      : analysis_(analysis),
        placements_(std::move(placements)),
        known_(analysis.graph.size()),
        readers_(analysis.graph.size()) {
    for (StageId id = 0; id < analysis.graph.size(); ++id) {
      for (const Access& access : analysis.summaries[id].accesses)
        readers_[access.stage].push_back(id);
    }
  }

  // Settles each filter by itself before joining any, so that fusing only ever lowers the cost.
  void improve(const ScheduleOptions& options) {
    std::vector<StageId> all;
    std::vector<StageId> within_filters;
    for (StageId id = analysis_.graph.size() - 1; id >= 0; --id) {
      if (!analysis_.can_fuse(id)) continue;
      all.push_back(id);
      if (!analysis_.graph[id].ends_filter) within_filters.push_back(id);
    }
    // In memory, a cheap conversion would make its neighbours look limited by memory too.
    for (const StageId id : within_filters) {
      if (analysis_.summaries[id].is_cheap_point(analysis_.graph[id].channels.size()))
        move_if_below(INFINITY, id, Placement::inlined);
    }
    const bool use_tiles = options.use_tiles && analysis_.target.tile_bytes > 0;
    sweep(within_filters, use_tiles);
    for (int round = 0; round < 2; ++round) {
      sweep(options.fuse_filters ? all : within_filters, use_tiles);
    }
  }

  Schedule schedule() {
    Schedule kernels;
    std::set<StageId> results;
    for (StageId id = 0; id < analysis_.graph.size(); ++id) {
      if (ends_kernel(id)) results.insert(id);
    }
    if (std::isinf(cost_of(results))) return kernels;
    for (const StageId id : results) kernels.push_back(kernel_for(id).schedule);
    return kernels;
  }

 private:
  struct Estimate {
    KernelCost kernel;
    std::vector<Placement> placements;  // Of its sources.
  };

  bool ends_kernel(StageId id) const {
    return placements_[id] == Placement::memory && analysis_.live[id] && analysis_.is_computed(id);
  }

  // Moves one stage at a time to where the whole costs least.
  void sweep(std::span<const StageId> stages, bool use_tiles) {
    for (const StageId id : stages) {
      double cost = cost_around(id);
      cost = move_if_below(cost, id, Placement::inlined);
      if (use_tiles) cost = move_if_below(cost, id, Placement::tile);
      move_if_below(cost, id, Placement::memory);
    }
  }

  // Returns the cost around it afterwards.
  double move_if_below(double cost, StageId id, Placement placement) {
    const Placement before = std::exchange(placements_[id], placement);
    const double moved = before == placement ? cost : cost_around(id);
    if (moved < cost) return moved;
    placements_[id] = before;
    return cost;
  }

  // Of the kernels that compute or read the stage, which are all that its move can change.
  double cost_around(StageId stage) {
    std::set<StageId> reached{stage};
    std::set<StageId> results;
    for (const StageId id : reached) {
      if (ends_kernel(id)) results.insert(id);
      if (id == stage || !ends_kernel(id)) reached.insert(readers_[id].begin(), readers_[id].end());
    }
    return cost_of(results);
  }

  double cost_of(const std::set<StageId>& results) {
    std::set<StageId> computed;
    double cost = 0;
    for (const StageId id : results) {
      const PricedKernel& kernel = kernel_for(id);
      cost += kernel.cost;
      for (const PhaseSchedule& phase : kernel.schedule.phases) {
        if (!computed.insert(phase.stage).second)
          return INFINITY;  // A tile would be computed twice.
      }
    }
    return cost;
  }

  // A move leaves most kernels as they were, so recent estimates are kept.
  const PricedKernel& kernel_for(StageId result) {
    constexpr std::size_t most_kept = 4;
    const auto placement_of = [this](StageId id) { return placements_[id]; };
    std::deque<Estimate>& recent = known_[result];
    for (const Estimate& estimate : recent) {
      if (std::ranges::equal(estimate.kernel.sources, estimate.placements, {}, placement_of)) {
        return estimate.kernel.best;
      }
    }
    if (recent.size() == most_kept) recent.pop_back();
    Estimate& made =
        recent.emplace_front(Estimate{estimate_kernel(analysis_, placements_, result)});
    std::ranges::transform(made.kernel.sources, std::back_inserter(made.placements), placement_of);
    return made.kernel.best;
  }

  const Analysis& analysis_;
  std::vector<Placement> placements_;
  std::vector<std::deque<Estimate>> known_;  // For each stage, of the kernel that it ends.
  std::vector<std::vector<StageId>> readers_;
};

}  // namespace

std::vector<StageId> PhaseSchedule::stages() const {
  std::vector<StageId> all = inlined;
  all.push_back(stage);
  return all;
}

std::vector<StageId> sources_of(const Analysis& analysis, const PhaseSchedule& phase) {
  std::set<StageId> sources;
  for (const StageId id : phase.stages()) {
    for (const Access& access : analysis.summaries[id].accesses) sources.insert(access.stage);
  }
  for (const StageId id : phase.inlined) sources.erase(id);
  return {sources.begin(), sources.end()};
}

Schedule choose_schedule(const Analysis& analysis, const ScheduleOptions& options) {
  Search search(analysis, std::vector(analysis.graph.size(), Placement::memory));
  search.improve(options);
  return search.schedule();
}

std::string structure_of(const Analysis& analysis) {
  std::string text;
  for (StageId id = 0; id < analysis.graph.size(); ++id) {
    if (!analysis.live[id]) continue;
    const Buffer& buffer = analysis.buffers[id];
    const ir::Function& body = *analysis.summaries[id].body;
    text += fmt::format(" {} {} {} {} {} {} {} {}:", id, bool{analysis.channelwise[id]},
                        name_of(buffer.home), buffer.pixel_bytes(), buffer.plane_count(),
                        buffer.extent.varies(), analysis.can_fuse(id), body.size());
    text.append(reinterpret_cast<const char*>(body.nodes.data()),
                body.nodes.size() * sizeof(ir::Node));
  }
  return digest(text);
}

Schedule schedule_with(const Analysis& analysis, std::vector<Placement> placements) {
  return Search(analysis, std::move(placements)).schedule();
}

}  // namespace gaso::lower

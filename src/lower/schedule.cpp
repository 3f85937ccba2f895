#include "lower/schedule.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/arithmetic.hpp"

namespace gaso::lower {
namespace {

// On both kinds of device, moving a byte through memory takes about as long as this many
// operations on a sample.
constexpr double cost_of_a_byte = 10;
// About a quarter of a core's second-level cache.
constexpr double most_cpu_tile_bytes = 320 << 10;
// A kernel's arguments must fit in 4 KiB.
constexpr int most_planes = 96;
constexpr int block_threads = 128;

struct Costed {
  KernelSchedule schedule;
  double cost = 0;
};

struct PhaseDraft {
  StageId stage = 0;
  PhaseCost cost;
};

// The phases of one kernel, last first.
using KernelDraft = std::vector<PhaseDraft>;

// Arithmetic and memory work at the same time, though never perfectly.
double overlapped(double arithmetic, double memory) { return std::hypot(arithmetic, memory); }

double area(Size size) { return static_cast<double>(size.width) * size.height; }

class Scheduler {
 public:
  explicit Scheduler(const Analysis& analysis)
      : analysis_(analysis), placements_(analysis.graph.size(), Placement::memory) {}

  // Moves one stage at a time to where the whole costs least.
  Schedule run(const ScheduleOptions& options) {
    if (!options.placements.empty()) {
      placements_ = options.placements;
      return in_running_order(evaluate().value_or(std::vector<Costed>{}));
    }
    std::vector<StageId> movable;
    for (StageId id = analysis_.graph.size() - 1; id >= 0; --id) {
      if (analysis_.can_fuse(id) && (options.fuse_filters || !analysis_.graph[id].ends_filter)) {
        movable.push_back(id);
      }
    }
    // In memory, a cheap conversion would make its neighbours look limited by memory too.
    for (const StageId id : movable) {
      if (!is_cheap_point_stage(id)) continue;
      placements_[id] = Placement::inlined;
      if (!evaluate()) placements_[id] = Placement::memory;
    }
    std::vector<Costed> best = *evaluate();
    for (int sweep = 0; sweep < 2; ++sweep) {
      for (const StageId id : movable) {
        try_placement(id, Placement::inlined, best);
        if (options.use_tiles) try_placement(id, Placement::tile, best);
        try_placement(id, Placement::memory, best);
      }
    }
    return in_running_order(best);
  }

 private:
  static Schedule in_running_order(const std::vector<Costed>& kernels) {
    Schedule schedule;
    for (auto kernel = kernels.rbegin(); kernel != kernels.rend(); ++kernel) {
      schedule.push_back(kernel->schedule);
    }
    return schedule;
  }

  bool on_gpu() const { return analysis_.target.is_gpu(); }

  bool is_cheap_point_stage(StageId id) const {
    const Summary& summary = analysis_.summaries[id];
    return summary.work <= 8.0 * analysis_.graph[id].channels.size() &&
           std::ranges::all_of(summary.accesses,
                               [](const Access& access) { return access.points == 1; });
  }

  static double total(const std::vector<Costed>& kernels) {
    double sum = 0;
    for (const Costed& kernel : kernels) sum += kernel.cost;
    return sum;
  }

  void try_placement(StageId id, Placement placement, std::vector<Costed>& best) {
    const Placement before = std::exchange(placements_[id], placement);
    if (before == placement) return;
    if (auto kernels = evaluate(); kernels && total(*kernels) < total(best)) {
      best = std::move(*kernels);
    } else {
      placements_[id] = before;
    }
  }

  // The kernels, last first; or nothing if the placements cannot be honoured.
  std::optional<std::vector<Costed>> evaluate() const {
    std::vector<KernelDraft> drafts;
    std::map<StageId, std::size_t> kernel_of_tile;
    for (StageId id = analysis_.graph.size() - 1; id >= 0; --id) {
      if (!analysis_.live[id] || !analysis_.is_computed(id)) continue;
      if (placements_[id] == Placement::inlined) continue;
      if (placements_[id] == Placement::memory) drafts.emplace_back();
      const std::size_t kernel =
          placements_[id] == Placement::memory ? drafts.size() - 1 : kernel_of_tile.at(id);
      PhaseCost cost = estimate_phase(analysis_, placements_, id);
      if (cost.groups.empty()) return {};
      for (const Footprint& read : cost.footprints) {
        if (placements_[read.stage] != Placement::tile) continue;
        if (!read.bounded ||
            kernel_of_tile.try_emplace(read.stage, kernel).first->second != kernel) {
          return {};
        }
      }
      drafts[kernel].push_back({id, std::move(cost)});
    }
    std::vector<Costed> kernels;
    for (const KernelDraft& draft : drafts) {
      std::optional<Costed> kernel = draft.size() == 1 ? without_tiles(draft[0], traffic(draft))
                                                       : with_tiles(draft, traffic(draft));
      if (!kernel) return {};

      kernels.push_back(std::move(*kernel));
    }
    return kernels;
  }

  // A stage in memory is written whole, however little of it is read.
  double traffic(const KernelDraft& draft) const {
    std::map<StageId, double> bytes;
    bytes[draft[0].stage] = analysis_.buffers[draft[0].stage].frame_bytes();
    for (const PhaseDraft& phase : draft) {
      for (const Footprint& read : phase.cost.footprints) {
        if (placements_[read.stage] == Placement::tile) continue;
        bytes[read.stage] = analysis_.buffers[read.stage].frame_bytes();
      }
    }
    double sum = 0;
    for (const auto& [stage, count] : bytes) sum += count * cost_of_a_byte;
    return sum;
  }

  // The rim's share of a typical image. The real width would make the code depend on the size.
  double rim_cost(const PhaseCost& cost, Size shape) const {
    constexpr double typical_width = 2000;
    double halo = 0;
    for (const Footprint& read : cost.footprints) halo = std::max(halo, read.halo[0]);
    const double columns = std::min(halo > 0 ? halo + shape.width : 0, typical_width);
    return cost.per_rim_pixel * (on_gpu() ? 2 : 8) * columns / typical_width;
  }

  Costed without_tiles(const PhaseDraft& phase, double memory) const {
    const auto cost_of = [&](const GroupCost& group) {
      const double per_pixel = group.per_pixel + rim_cost(phase.cost, group.shape);
      return overlapped(per_pixel * area(analysis_.graph[phase.stage].size),
                        memory * group.memory_slowdown);
    };
    const GroupCost group = std::ranges::min(phase.cost.groups, {}, cost_of);
    const Size shape = group.shape;
    Costed kernel{{}, cost_of(group)};
    kernel.schedule.phases.push_back({phase.stage, phase.cost.inlined, shape});
    // A warp lies along a row; a CPU thread takes long rows, which its prefetcher follows.
    kernel.schedule.block = on_gpu() ? Size{32 * shape.width, 4 * shape.height} : Size{12288, 16};
    kernel.schedule.threads = on_gpu() ? block_threads : 1;
    return kernel;
  }

  std::optional<Costed> with_tiles(const KernelDraft& draft, double memory) const {
    int planes = 0;
    for (const PhaseDraft& phase : draft) {
      for (const Footprint& read : phase.cost.footprints) {
        planes += analysis_.buffers[read.stage].plane_count();
      }
    }
    if (planes > most_planes) return {};
    std::optional<Costed> best;
    for (const int width :
         on_gpu() ? std::array{32, 64, 128, 256} : std::array{192, 384, 768, 1536}) {
      for (const int height : {8, 16, 32, 64}) {
        std::optional<Costed> kernel = with_block(draft, {width, height}, memory);
        if (kernel && (!best || kernel->cost < best->cost)) best = std::move(kernel);
      }
    }
    return best;
  }

  std::optional<Costed> with_block(const KernelDraft& draft, Size block, double memory) const {
    Costed kernel{{{}, block, on_gpu() ? block_threads : 1}};
    std::map<StageId, std::array<double, 2>> regions;
    regions[draft[0].stage] = {1.0 * block.width, 1.0 * block.height};
    double tile_bytes = 0;
    for (const PhaseDraft& phase : draft) {
      const bool is_tile = phase.stage != draft[0].stage;
      std::array<double, 2> region = regions.at(phase.stage);
      const auto rounded = [&](Size shape) {
        const double slack = is_tile && shape.width > 1 ? 1 : 0;
        return std::array{(std::ceil(region[0] / shape.width) + slack) * shape.width,
                          std::ceil(region[1] / shape.height) * shape.height};
      };
      const auto cost_of = [&](const GroupCost& group) {
        const auto [width, height] = rounded(group.shape);
        return (group.per_pixel + rim_cost(phase.cost, group.shape)) * width * height *
               idleness(width, height, group.shape);
      };
      const GroupCost group = std::ranges::min(phase.cost.groups, {}, cost_of);
      kernel.cost += cost_of(group) + (on_gpu() ? block_threads * 60 : 0);
      kernel.schedule.phases.push_back({phase.stage, phase.cost.inlined, group.shape});
      region = rounded(group.shape);
      if (is_tile) {
        const Buffer& tile = analysis_.buffers[phase.stage];
        tile_bytes += (region[0] * tile.pixel_bytes() + 16) * region[1] * tile.plane_count();
      }
      for (const Footprint& read : phase.cost.footprints) {
        std::array<double, 2>& needed = regions[read.stage];
        for (int axis = 0; axis < 2; ++axis) {
          needed[axis] = std::max(needed[axis],
                                  std::ceil(region[axis] * read.density[axis] + read.halo[axis]));
        }
      }
    }
    if (tile_bytes > (on_gpu() ? most_gpu_tile_bytes : most_cpu_tile_bytes)) return {};
    kernel.cost =
        overlapped(kernel.cost * area(analysis_.graph[draft[0].stage].size) / area(block), memory);
    std::ranges::reverse(kernel.schedule.phases);
    return kernel;
  }

  // Threads with no group wait at the barrier, and a CPU pays to start each row.
  double idleness(double width, double height, Size shape) const {
    if (!on_gpu()) return 1 + 96 / width;
    const double rounds = width * height / area(shape) / block_threads;
    return (1 + std::ceil(rounds) / rounds) / 2;
  }

  const Analysis& analysis_;
  std::vector<Placement> placements_;
};

}  // namespace

Schedule choose_schedule(const Analysis& analysis, const ScheduleOptions& options) {
  return Scheduler(analysis).run(options);
}

}  // namespace gaso::lower

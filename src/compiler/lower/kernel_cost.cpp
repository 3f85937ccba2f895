#include "lower/kernel_cost.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "lower/cpu/turns.hpp"

namespace gaso::lower {
namespace {

// Few blocks with such tiles fit on a multiprocessor. Twice the threads then help a network's
// layers, but slow a resize or a median.
constexpr double crowding_tile_bytes = 28 << 10;
constexpr double long_stage = 250;
constexpr double row_padding = 16;

struct PhaseDraft {
  StageId stage = 0;
  PhaseCost cost;
};

// The phases of one kernel, last first.
using KernelDraft = std::vector<PhaseDraft>;

double area(Size size) { return static_cast<double>(size.width) * size.height; }

class Pricer {
 public:
  Pricer(const Analysis& analysis, std::span<const Placement> placements)
      : analysis_(analysis), placements_(placements) {}

  PricedKernel price(const KernelDraft& draft) const {
    if (has_too_many_sources(draft)) return {};
    const double memory = traffic(draft);
    PricedKernel kernel = draft.size() == 1 ? without_tiles(draft[0], memory)
                                            : with_tiles(draft, memory).value_or(PricedKernel{});
    // Measured, a trip through memory is dearer than the overlap suggests.
    if (costs().overlaps_memory) kernel.cost += memory / 2;
    return kernel;
  }

 private:
  const Target& target() const { return analysis_.target; }
  const Costs& costs() const { return analysis_.target.costs; }

  // What the largest tiles add to a kernel's time. A launch for a single frame has few blocks, and
  // large ones leave much of a GPU idle as it ends.
  double crowding() const {
    return analysis_.runs_frame_by_frame && target().tiles_must_fit ? 0.3 : 0;
  }

  // A GPU computes while it waits for memory, though never perfectly. A core mostly just waits.
  double overlapped(double arithmetic, double memory) const {
    return costs().overlaps_memory ? std::hypot(arithmetic, memory) : arithmetic + memory;
  }

  // A stage that reads too many by itself is left for the back end to take or refuse.
  bool has_too_many_sources(const KernelDraft& draft) const {
    if (draft.size() == 1 && draft[0].cost.inlined.empty()) return false;
    std::set<StageId> sources;
    int planes = 0;
    for (const PhaseDraft& phase : draft) {
      for (const Footprint& read : phase.cost.footprints) {
        if (sources.insert(read.stage).second)
          planes += analysis_.buffers[read.stage].plane_count();
      }
    }
    return planes > target().most_planes || std::ssize(sources) > target().most_sources;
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
    for (const auto& [stage, count] : bytes) sum += count * costs().byte;
    return sum;
  }

  // The margin's share of a typical image. The real width would make the code depend on the size.
  double margin_cost(const PhaseCost& cost, const GroupCost& group) const {
    constexpr double typical_width = 2000;
    double halo = 0;
    for (const Footprint& read : cost.footprints) halo = std::max(halo, read.halo[0]);
    const double columns = std::min(halo > 0 ? halo + group.shape.width : 0, typical_width);
    return group.per_margin_pixel * costs().margin_slowdown * columns / typical_width;
  }

  // A stage that sums many pixels into a few leaves most of a GPU idle, and all but one of a CPU's
  // cores if they are one row.
  double busy_area(const PhaseDraft& phase) const {
    const Size size = analysis_.graph[phase.stage].size;
    double largest = 0;
    for (const Footprint& read : phase.cost.footprints)
      largest = std::max(largest, area(analysis_.graph[read.stage].size));
    const double at_once = size.height == 1 ? size.width * costs().rows_at_once : 0;
    return std::max(area(size), std::min(largest / 4, std::max(at_once, costs().pixels_at_once)));
  }

  PricedKernel without_tiles(const PhaseDraft& phase, double memory) const {
    const auto cost_of = [&](const GroupCost& group) {
      const double per_pixel = group.per_pixel + margin_cost(phase.cost, group);
      return overlapped(per_pixel * busy_area(phase), memory * group.memory_slowdown);
    };
    const GroupCost group = std::ranges::min(phase.cost.groups, {}, cost_of);
    Size shape = group.shape;
    if (group.warm_up > 0) shape.height = typical_strip;
    PricedKernel kernel{{}, cost_of(group)};
    kernel.schedule.phases.push_back({phase.stage, phase.cost.inlined, shape, group.warm_up > 0});
    // Pixels in a square look up fewer rows, which pays unless its own rows are then too short.
    constexpr int wide_group = 8;
    const bool is_square =
        phase.cost.crosses_rows || (phase.cost.looks_up_rows && shape.width >= wide_group);
    if (target().plain_block != nullptr)
      kernel.schedule.block = target().plain_block(shape, is_square);
    kernel.schedule.threads = target().block_threads;
    return kernel;
  }

  std::optional<PricedKernel> with_tiles(const KernelDraft& draft, double memory) const {
    std::optional<PricedKernel> best;
    std::vector<int> widths = target().tile_block_widths;
    const auto fits_no_block = [&](const GroupCost& group) {
      return widths[0] % group.shape.width != 0;
    };
    if (std::ranges::any_of(draft[0].cost.groups, fits_no_block)) {
      for (const int width : target().tile_block_widths) widths.push_back(width * 3 / 2);
    }
    for (const int width : widths) {
      for (const int height : {4, 8, 16, 32, 64}) {
        if (height == 4 && crowding() == 0) continue;
        std::optional<PricedKernel> kernel = with_block(draft, {width, height}, memory);
        if (kernel && (!best || kernel->cost < best->cost)) best = std::move(kernel);
      }
    }
    return best;
  }

  std::optional<PricedKernel> with_block(const KernelDraft& draft, Size block,
                                         double memory) const {
    PricedKernel kernel{.schedule = {{}, block, target().block_threads}, .cost = 0};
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
      const auto cost_of = [&](const GroupCost& group) -> double {
        if (group.warm_up > 0)
          return INFINITY;  // A block of a tiled kernel is too short for a sliding window.
        if (!is_tile &&
            (block.width % group.shape.width != 0 || block.height % group.shape.height != 0))
          return INFINITY;
        const auto [width, height] = rounded(group.shape);
        return (group.per_pixel + margin_cost(phase.cost, group)) * width * height *
               costs().idleness(width, height, group.shape);
      };
      const GroupCost group = std::ranges::min(phase.cost.groups, {}, cost_of);
      kernel.cost += cost_of(group) + costs().phase;
      kernel.schedule.phases.push_back({phase.stage, phase.cost.inlined, group.shape});
      region = rounded(group.shape);
      if (is_tile) {
        const Buffer& tile = analysis_.buffers[phase.stage];
        const double rows = region[1] * tile.plane_count();
        const double bytes = region[0] * tile.pixel_bytes() * rows;
        kernel.cost += bytes * costs().tile_byte;
        tile_bytes += bytes + row_padding * rows;
      }
      for (const Footprint& read : phase.cost.footprints) {
        std::array<double, 2>& needed = regions[read.stage];
        for (int axis = 0; axis < 2; ++axis) {
          needed[axis] = std::max(needed[axis],
                                  std::ceil(region[axis] * read.density[axis] + read.halo[axis]));
        }
      }
    }
    if (tile_bytes > target().tile_bytes) return {};
    if (target().block_threads > 1 && tile_bytes > crowding_tile_bytes &&
        has_long_tile_of_halves(draft)) {
      kernel.schedule.threads *= 2;
    }
    const double blocks = std::max(area(analysis_.graph[draft[0].stage].size) / area(block),
                                   costs().pixels_at_once / target().block_threads);
    // An image that is narrower than a block has smaller tiles.
    const double filled =
        std::min(1.0, 1.0 * analysis_.graph[draft[0].stage].size.width / block.width);
    kernel.cost *= 1 + crowding() * filled * tile_bytes / target().tile_bytes;
    kernel.cost = overlapped(kernel.cost * blocks, memory);
    std::ranges::reverse(kernel.schedule.phases);
    return kernel;
  }

  bool has_long_tile_of_halves(const KernelDraft& draft) const {
    return std::any_of(draft.begin() + 1, draft.end(), [&](const PhaseDraft& phase) {
      return analysis_.summaries[phase.stage].code > long_stage &&
             analysis_.buffers[phase.stage].storage == Storage::f16;
    });
  }

  const Analysis& analysis_;
  std::span<const Placement> placements_;
};

}  // namespace

KernelCost estimate_kernel(const Analysis& analysis, std::span<const Placement> placements,
                           StageId result) {
  KernelCost kernel;
  KernelDraft draft;
  bool feasible = true;
  // On a GPU, a loop over weights gets a plain kernel. Inlined, it would run for one pixel at a
  // time; and tiles would save it next to nothing, but leave the card with few, large blocks.
  const auto is_heavy = [&](StageId id) { return analysis.summaries[id].loops_over_weights; };
  const auto reads_tiles = [&](const PhaseCost& cost) {
    return std::ranges::any_of(cost.footprints, [&](const Footprint& read) {
      return placements[read.stage] == Placement::tile;
    });
  };
  // A single row has too few threads to take on the work of a stage that has many.
  const auto is_one_row = [&](StageId id) { return analysis.graph[id].extent.height.is_always(1); };
  const auto starves_a_gpu = [&](StageId id) {
    return analysis.target.runs_cuda && is_one_row(result) && !is_one_row(id) &&
           analysis.summaries[id].shares_loops;
  };
  const auto turns = [&](StageId id) { return is_turn(analysis, id); };
  // Tiles come earlier in the graph than their readers, so the loop reaches those that it adds.
  std::set<StageId, std::greater<>> phases{result};
  for (const StageId id : phases) {
    PhaseCost cost = estimate_phase(analysis, placements, id);
    feasible = feasible && !cost.groups.empty() &&
               (!is_heavy(id) || (id == result && !reads_tiles(cost))) &&
               std::ranges::none_of(cost.inlined, is_heavy) && !starves_a_gpu(id) &&
               std::ranges::none_of(cost.inlined, starves_a_gpu);
    const auto is_channelwise = [&](StageId stage) { return analysis.channelwise[stage]; };
    feasible =
        feasible && (!is_channelwise(id) || std::ranges::all_of(cost.inlined, is_channelwise));
    // A turn needs blocks of its own shape, and those of tiles are far wider.
    feasible =
        feasible && (id == result || !(turns(id) || std::ranges::any_of(cost.inlined, turns)));
    kernel.sources.insert(kernel.sources.end(), cost.inlined.begin(), cost.inlined.end());
    for (const Footprint& read : cost.footprints) {
      kernel.sources.push_back(read.stage);
      if (placements[read.stage] != Placement::tile) continue;
      feasible = feasible && read.bounded;
      phases.insert(read.stage);
    }
    draft.push_back({id, std::move(cost)});
  }
  if (feasible) kernel.best = Pricer(analysis, placements).price(draft);
  return kernel;
}

}  // namespace gaso::lower

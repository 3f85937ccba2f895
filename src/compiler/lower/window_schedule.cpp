#include "lower/window_schedule.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/arithmetic.hpp"
#include "lower/regions.hpp"
#include "lower/window_neighbours.hpp"

namespace gaso::lower {
namespace {

using Keep = graph::WindowPart::Keep;

// Long rows suit a core's prefetcher, and these still fit its second-level cache.
constexpr std::int64_t cpu_tile_bytes = 320 << 10;
constexpr int small_tile_bytes = 8 << 10;
// A block's width is a multiple of this, and so of any group's and of a sector of memory.
constexpr int block_step = 32;

// What a kernel's tiles hold for a block of some width and one row.
struct Needs {
  int columns = 0;  // Of the widest.
  std::int64_t bytes = 0;
};

class WindowScheduler {
 public:
  WindowScheduler(const Analysis& analysis, const WindowParts& parts, bool use_tiles)
      : analysis_(analysis), parts_(parts), use_tiles_(use_tiles) {}

  // Tiles that do not fit go to memory, the earliest first, in kernels of their own.
  void add_kernels(StageId result, Schedule& kernels) const {
    std::vector<PhaseSchedule> phases = phases_of(result);
    for (; phases.size() > 1; phases.erase(phases.begin())) {
      if (const std::optional<KernelSchedule> kernel = with_tiles(phases))
        return kernels.push_back(*kernel);
      kernels.push_back(alone(phases.front()));
    }
    kernels.push_back(alone(phases.front()));
  }

 private:
  bool has_threads() const { return analysis_.target.block_threads > 1; }

  Keep keep_of(StageId id) const { return parts_[id] ? parts_[id]->keep : Keep::image; }

  // In running order.
  std::vector<PhaseSchedule> phases_of(StageId result) const {
    std::vector<PhaseSchedule> phases;
    // Producers come earlier in the graph, so each loop reaches the stages that it adds.
    std::set<StageId, std::greater<>> roots{result};
    for (const StageId root : roots) {
      std::set<StageId, std::greater<>> computed{root};
      for (const StageId id : computed) {
        for (const Access& access : analysis_.summaries[id].accesses) {
          if (keep_of(access.stage) == Keep::inlined) computed.insert(access.stage);
          if (keep_of(access.stage) == Keep::rows) roots.insert(access.stage);
        }
      }
      PhaseSchedule phase{.stage = root, .inlined = {std::next(computed.begin()), computed.end()}};
      phase.shape = shape_of(phase);
      phases.push_back(std::move(phase));
    }
    std::ranges::reverse(phases);
    return phases;
  }

  Size shape_of(const PhaseSchedule& phase) const {
    // What follows a window takes the shape of the window's own result.
    StageId last = phase.stage;
    Size cell = parts_[last]->cell;
    for (const StageId id : phase.inlined) {
      if (!analysis_.graph[last].window_part) last = id;
      cell.width = std::max(cell.width, parts_[id]->cell.width);
    }
    cell.height = parts_[last]->cell.height;
    if (!has_threads()) return {1, cell.height};
    if (cell.height > 1) return {width_of_cells(last), cell.height};
    return {std::max(cell.width, width_of_row(last)), 1};
  }

  // Every row of a cell is in registers at once, with narrow integers two to a register.
  int width_of_cells(StageId id) const {
    const std::vector<ir::Channel>& channels = analysis_.graph[id].channels;
    const bool are_floats = channels.back().type == ir::Type::f32;
    const bool are_narrow = analysis_.buffers[id].storage <= Storage::u16;
    if (are_narrow && channels.size() > 1 && channels.size() <= 4) return 4;
    return static_cast<int>(
        std::bit_ceil(ceil_div<std::size_t>(are_floats ? 4 : 8, channels.size())));
  }

  // One wide access to each plane, unless the threads of a warp would then read far apart.
  int width_of_row(StageId id) const {
    constexpr int most_bytes_read = 32;
    const int wide = 16 / bytes_of(analysis_.buffers[id].storage);
    int width = analysis_.graph[id].channels.size() == 1 ? wide : std::min(wide, 8);
    for (const Access& access : analysis_.summaries[id].accesses) {
      if (access.axes[0].coordinate.scale > 1) return 2;
      while (width * analysis_.buffers[access.stage].pixel_bytes() > most_bytes_read) width /= 2;
    }
    return width;
  }

  KernelSchedule alone(const PhaseSchedule& phase) const {
    const Target& target = analysis_.target;
    return {{phase}, target.plain_block(phase.shape, false), target.block_threads};
  }

  Needs needs_of(std::span<const PhaseSchedule> phases, int width) const {
    Needs needs;
    const auto visit = [&](StageId id, Span& span) {
      const auto phase = std::ranges::find(phases, id, &PhaseSchedule::stage);
      if (phase == phases.end()) return keep_of(id) == Keep::inlined;
      if (id == phases.back().stage) return true;
      const Buffer& tile = analysis_.buffers[id];
      span = {round_down(span.begin, phase->shape.width), round_up(span.end, phase->shape.width)};
      needs.columns = std::max(needs.columns, span.size());
      needs.bytes += std::int64_t{span.size() + 2 * column_alignment(tile)} * tile.pixel_bytes() *
                     tile.plane_count();
      return true;
    };
    region_required({*analysis_.dependences}, {{phases.back().stage, {0, width}}}, 0, visit,
                    Edges::ignored);
    return needs;
  }

  std::optional<KernelSchedule> with_tiles(const std::vector<PhaseSchedule>& phases) const {
    if (!use_tiles_) return {};
    int height = 1;
    for (const PhaseSchedule& phase : phases) height = std::max(height, phase.shape.height);
    constexpr int sample_width = 1024;
    const Needs sample = needs_of(phases, sample_width);
    const int halo = sample.columns - sample_width;
    if (!has_threads()) {
      const auto fitting =
          static_cast<int>(cpu_tile_bytes / height * sample.columns / sample.bytes);
      return KernelSchedule{
          .phases = phases,
          .block = {round_up(std::max({fitting, 4 * halo, 256}), block_step), height}};
    }
    std::optional<KernelSchedule> kernel = with_shared_memory(phases, height, halo);
    // A block of one row would spend most of its time at barriers.
    while (kernel && kernel->block.height < 8 &&
           needs_of(phases, kernel->block.width).bytes * kernel->block.height <= small_tile_bytes) {
      kernel->block.height *= 2;
    }
    return kernel;
  }

  // The first phase is the dearest, so its groups come out even among the threads.
  std::optional<KernelSchedule> with_shared_memory(const std::vector<PhaseSchedule>& phases,
                                                   int height, int halo) const {
    std::optional<KernelSchedule> best;
    for (const int groups : {64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048}) {
      const int width = round_down(groups * phases.front().shape.width - halo, block_step);
      if (width < std::max(halo, block_step)) continue;
      if (needs_of(phases, width).bytes * height > most_gpu_tile_bytes) break;
      const int threads = groups / ceil_div(groups, 256);
      best = KernelSchedule{.phases = phases, .block = {width, height}, .threads = threads};
      if (groups >= 128 && width >= 6 * halo) break;
    }
    return best;
  }

  const Analysis& analysis_;
  const WindowParts& parts_;
  bool use_tiles_;
};

}  // namespace

Schedule with_windows(const Analysis& analysis, const Schedule& schedule,
                      const ScheduleOptions& options) {
  const WindowParts parts = window_parts(analysis, schedule, options.fuse_filters);
  const WindowScheduler scheduler(analysis, parts, options.use_tiles);
  Schedule kernels;
  for (const KernelSchedule& kernel : schedule) {
    const StageId result = kernel.phases.back().stage;
    const auto& part = parts[result];
    if (!part) {
      kernels.push_back(kernel);
    } else if (part->keep == Keep::image) {
      scheduler.add_kernels(result, kernels);
    }
  }
  return kernels;
}

}  // namespace gaso::lower

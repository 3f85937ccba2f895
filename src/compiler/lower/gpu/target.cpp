// A CUDA GPU, whose threads each compute a group. The costs were fitted to an H100.
#include <algorithm>
#include <numeric>

#include "lower/phase_cost.hpp"

namespace gaso::lower {
namespace {

constexpr int gpu_block_threads = 128;

// For one row of one plane. A word from shared memory or L1 takes as long as four
// operations, and longer if the threads of a warp are more than 16 bytes apart.
double gpu_row_cost(double bytes, double step_bytes) {
  const double chunk = std::gcd(static_cast<std::int64_t>(step_bytes), 16);
  const double spread = std::clamp(step_bytes / 16, 1.0, 4.0);
  const bool conflicts = static_cast<std::int64_t>(step_bytes) % 32 == 0;
  return 3 + std::max(std::ceil(bytes / chunk) * 6, bytes * (conflicts ? spread : 1.0));
}

bool reads_quads(const Reads& reads) {
  const Access::Axis& across = reads.access.axes[0];
  return across.coordinate.table != nullptr && reads.buffer.storage == Storage::bits32 &&
         across.taps >= 4 && across.coordinate.offset.high % 4 == 3 &&
         common_factor(*across.coordinate.table) == 4;
}

ReadCost gpu_reads(const Reads& reads) {
  const Demand& demand = reads.demand;
  const Demand::Axis& across = demand.axes[0];
  const int pixel_bytes = reads.buffer.pixel_bytes();
  const double planes = std::min(reads.access.channels, reads.buffer.plane_count());
  if (across.in_order && !demand.crosses_rows &&
      (reads.access.axes[0].coordinate.compiled_in || demand.in_shared_loop)) {
    const double rows = demand.axes[1].count * planes;
    const double bytes =
        std::min(std::max(across.span, across.count) * pixel_bytes, across.count * 16);
    const double unpacking = bytes_of(reads.buffer.storage) < 4 ? reads.samples() * 0.7 : 0;
    return {rows * gpu_row_cost(bytes, across.step * pixel_bytes) + unpacking,
            rows * bytes / std::gcd(static_cast<std::int64_t>(across.step * pixel_bytes), 4) *
                (demand.in_shared_loop ? demand.copies / demand.evaluations : 1)};
  }
  const double step = reads.group_width * demand.footprint.density[0];
  if (reads_quads(reads)) return {reads.samples() * 4.5 * std::clamp(step / 3, 1.0, 8.0)};
  // A warp's gathers take a turn for every few sectors that they touch.
  if (reads.is_gather) {
    const double rows = demand.evaluations / reads.access.axes[0].taps * planes;
    const double loads = std::min(
        reads.samples(), rows * (std::ceil(reads.access.axes[0].taps * pixel_bytes / 4.0) + 1));
    return {reads.samples() + loads * 4 * (1.5 + reads.group_width * pixel_bytes / 15.0), loads};
  }
  // A warp's reads take a turn for each row that they touch.
  const double apart = demand.crosses_rows ? 8 : step * pixel_bytes / 4;
  const double loads = pixel_bytes % 4 == 0
                           ? demand.evaluations * planes * std::ceil(pixel_bytes / 16.0)
                           : reads.samples();
  return {reads.samples() * 2 + loads * 4 * std::clamp(apart, 1.0, 8.0)};
}

double gpu_stores(const Analysis& /*analysis*/, const Buffer& result, Size group, bool slides) {
  const double bytes = static_cast<double>(group.width) * result.pixel_bytes();
  return (slides ? 12 : 40) + group.height * result.plane_count() * gpu_row_cost(bytes, bytes);
}

// Memory serves a GPU best when each thread soon writes a few rows of whole sectors.
double gpu_memory_slowdown(const Buffer& result, Size shape) {
  const int bytes = shape.width * result.pixel_bytes();
  // Whole words go through shared memory if they must; see backend/cuda/alignment.hpp.
  const double scattered =
      16 % bytes == 0 ? 0 : bytes * shape.height / (bytes % 4 == 0 ? 1500.0 : 150.0);
  return 1 + scattered + (shape.height > 4 ? 0.07 : 0);
}

double longest_gpu_group(const Analysis& analysis, StageId root, double longest_stage) {
  // Four pixels hide the loads of the weights, and more would crowd the registers.
  if (analysis.summaries[root].loops_over_weights) return 5.5 * longest_stage;
  // The stages that read neighbours share a budget. Kernels for any size must be ready sooner.
  const double share = std::clamp(5000.0 / std::max(1, analysis.stencils), 500.0, 1500.0) *
                       (analysis.graph.is_general() ? 1 : 1.6);
  // A stage that is long for one pixel, as a network's layer is, may still have a few to a group.
  const double usual = std::clamp(5 * longest_stage, share,
                                  std::max(share, analysis.stencils == 1 ? 4200.0 : 2000.0));
  // A sorting network is twice as fast in a group that is wide enough to pair its bytes.
  const bool is_sorting =
      analysis.buffers[root].storage <= Storage::u16 && longest_stage > 250 &&
      std::ranges::none_of(analysis.summaries[root].body->nodes,
                           [](const ir::Node& node) { return node.type == ir::Type::f32; });
  return is_sorting ? std::clamp(5 * longest_stage, usual, 12000.0) : usual;
}

// Threads with no group wait at the barrier.
double gpu_idleness(double width, double height, Size group) {
  const double rounds = width * height / (group.width * group.height) / gpu_block_threads;
  return (1 + std::ceil(rounds) / rounds) / 2;
}

// A warp lies along a row, unless its threads would then read from many.
Size gpu_block(Size group, bool crosses_rows) {
  return crosses_rows ? Size{8 * group.width, 16 * group.height}
                      : Size{32 * group.width, 4 * group.height};
}

}  // namespace

Target gpu_target() {
  return {.kind = Device::Kind::cuda,
          .group_widths = {1, 2, 4, 8, 16},
          .group_heights = {1, 2, 4, 8},
          .lengths_for_thirds = {{{3, 6, 12}, {3}}},
          .block_threads = gpu_block_threads,
          .plain_block = gpu_block,
          .tile_bytes = most_gpu_tile_bytes,
          .tiles_must_fit = true,
          .tile_block_widths = {32, 64, 128, 256},
          .has_wide_accesses = true,
          .slides = true,
          .runs_cuda = true,
          .costs = {.phase = 60.0 * gpu_block_threads,
                    .margin_slowdown = 2,
                    .code_of_a_read = 0.6,
                    .pixels_at_once = 4096,
                    .overlaps_memory = true,
                    // Beyond these a thread spills, or too few fit to hide the latency of memory.
                    .comfortable_registers = 48,
                    .most_registers = 72,
                    .longest_pixel_of_long_stages = 1400,
                    .reads = gpu_reads,
                    .stores = gpu_stores,
                    .memory_slowdown = gpu_memory_slowdown,
                    .longest_group = longest_gpu_group,
                    .idleness = gpu_idleness}};
}

}  // namespace gaso::lower

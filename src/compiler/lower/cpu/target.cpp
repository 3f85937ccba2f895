// A CPU, whose vectors run a row of groups at once.
#include <algorithm>

#include "lower/phase_cost.hpp"

namespace gaso::lower {
namespace {

ReadCost cpu_reads(const Reads& reads) {
  constexpr double gather = 20;
  const int sample_bytes = bytes_of(reads.buffer.storage);
  if (reads.is_turned_group) return {reads.samples() * 4};
  // Any other group takes a line of the cache for each pixel, which pays only if it reads few.
  constexpr double trips_through_memory = 3;
  if (reads.demand.through_turn)
    return {reads.samples() * trips_through_memory * 2 * sample_bytes *
            reads.analysis.target.costs.byte};
  // A group waits for its gathers, however many they are.
  constexpr double wait_for_gathers = 60;
  if (reads.is_gather && reads.group_width == 1) return {reads.samples() * 5 + wait_for_gathers};
  const Demand::Axis& across = reads.demand.axes[0];
  const bool same_row = !reads.demand.crosses_rows;
  const double stride =
      reads.analysis.channelwise[reads.root] ? 1 : across.step * reads.buffer.places[0].step;
  const double widening = reads.buffer.storage == Storage::f16 ? 2 : sample_bytes < 4 ? 0.5 : 0;
  if (across.in_order && same_row && stride <= 8) return {reads.samples() * (stride + widening)};
  const bool permuted = same_row && reads.group_width == 1 && sample_bytes == 4 &&
                        reads.from_tile &&
                        reads.access.axes[0].coordinate.kind == Coordinate::Kind::table;
  constexpr double in_a_run = 5;
  const double apart = reads.from_tile && reads.access.points_in_code >= 4 ? in_a_run : gather;
  return {reads.samples() *
          (permuted ? std::min(3 * std::ceil(reads.demand.footprint.density[0]), apart) : gather)};
}

double cpu_stores(const Analysis& analysis, const Buffer& result, Size group, bool /*slides*/) {
  const double rows = static_cast<double>(group.height) * result.plane_count();
  const double samples = group.width * result.places[0].step;
  return 2 + rows * samples * (analysis.channelwise[result.stage] ? 1 : 1 + samples);
}

double longest_cpu_group(const Analysis& analysis, StageId root, double /*longest_stage*/) {
  return 400.0 * (analysis.channelwise[root] ? analysis.graph[root].channels.size() : 1);
}

}  // namespace

Target cpu_target(std::int64_t tile_bytes) {
  return {.kind = Device::Kind::cpu,
          // Lanes already lie side by side, so groups widen only to unroll a scale's phases.
          .group_widths = {1, 2, 3, 4},
          .group_heights = {1, 2, 4},
          // A thread takes long rows, which its prefetcher follows.
          .plain_block = [](Size, bool) { return Size{12288, 16}; },
          .tile_bytes = tile_bytes,
          .moves_tiles = true,
          .tile_block_widths = {192, 384, 768, 1536, 3072},
          .has_vector_lanes = true,
          .has_dot_pairs = true,
          .compiles_quickly = true,
          .costs = {.tile_byte = 1,
                    .margin_slowdown = 8,
                    .rows_at_once = 64,
                    .reads = cpu_reads,
                    .stores = cpu_stores,
                    .longest_group = longest_cpu_group,
                    // It pays to start each row.
                    .idleness = [](double width, double, Size) { return 1 + 80 / width; }}};
}

}  // namespace gaso::lower

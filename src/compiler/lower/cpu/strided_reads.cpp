#include "lower/cpu/strided_reads.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "ir/rewrite.hpp"
#include "lower/coordinates.hpp"

namespace gaso::lower {

std::optional<StridedRead> strided_read(const ir::Function& code, const ir::Node& read) {
  constexpr int longest_stride = 8;
  const Coordinate column = coordinate_of(code, read.args[0], 0);
  const std::int64_t length = std::abs(column.scale);
  if (!column.regular() || column.divisor != 1 || length == 0 || length > longest_stride) return {};
  const std::int64_t pick = column.fixed() ? floor_mod(column.offset.low, length) : 0;
  return StridedRead{static_cast<int>(column.scale), static_cast<int>(pick)};
}

std::vector<bool> differs_between_lanes(const ir::Function& code) {
  return ir::following_from(code, {ir::Op::x, ir::Op::read, ir::Op::carried});
}

bool gathers_rows(const ir::Function& code) {
  const std::vector<bool> differs = differs_between_lanes(code);
  return std::ranges::any_of(code.nodes, [&](const ir::Node& node) {
    return node.op == ir::Op::read && differs[node.args[1]];
  });
}

std::vector<bool> read_by_lanes(const Kernel& kernel) {
  std::vector<bool> found(kernel.buffers.size());
  for (const Phase& phase : kernel.phases) {
    const std::vector<bool> differs = differs_between_lanes(phase.group.code);
    for (const ir::Node& node : phase.group.code.nodes) {
      if (node.op == ir::Op::read && (differs[node.args[0]] || differs[node.args[1]]))
        found[node.immediate] = true;
    }
  }
  return found;
}

void fit_block_to_gathers(Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  if (!gathers_rows(phase.group.code)) return;
  // A turn reads along its source's rows as it goes down, and longer runs are foreseen better.
  kernel.block = phase.needs_whole_groups
                     ? Size{128, 256}
                     : Size{groups_across_a_warps_block * phase.shape.width, 64};
}

void fit_strided_reads(std::span<const Buffer> buffers, const ir::Function& code, Phase& phase) {
  for (const ir::Node& node : code.nodes) {
    // A tile has room to spare on both sides.
    if (node.op != ir::Op::read || buffers[node.immediate].home == Buffer::Home::tile) continue;
    const std::optional<StridedRead> read = strided_read(code, node);
    // With a stride of 1, no more is loaded than the lanes ask for.
    if (!read || std::abs(read->stride) == 1) continue;
    Coordinate run = coordinate_of(code, node.args[0], 0);
    run.offset.low -= read->pick;
    run.offset.high += std::abs(read->stride) - 1 - read->pick;
    phase.narrow_interior(run, buffers[node.immediate].extent.width);
  }
}

}  // namespace gaso::lower

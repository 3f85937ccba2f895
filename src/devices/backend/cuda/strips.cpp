#include "backend/cuda/strips.hpp"

#include <cmath>

#include "base/arithmetic.hpp"

namespace gaso::gpu {

Strips fit_strips(const lower::Kernel& kernel, int columns, lower::Span rows, int frames,
                  int slots) {
  const lower::Phase& phase = kernel.phases.back();
  const int strips_in_block = kernel.block.height / phase.shape.height;
  const auto with_height = [&](int strip) {
    const int block = strip * strips_in_block;
    return Strips{strip, {rows.begin / block, ceil_div(rows.end, block)}};
  };
  Strips best = with_height(phase.shape.height);
  if (!phase.slides || slots == 0) return best;

  constexpr int waves_tried = 8;
  // Blocks never quite end together, so the GPU idles for about this share of the last one.
  constexpr double ragged_end = 0.05;
  const std::int64_t blocks_in_row = std::int64_t{columns} * frames;
  const std::int64_t fewest_waves = ceil_div(blocks_in_row, slots);
  double least_steps = INFINITY;
  for (std::int64_t waves = fewest_waves; waves < fewest_waves + waves_tried; ++waves) {
    const auto block_rows = static_cast<int>(waves * slots / blocks_in_row);
    const int strip = ceil_div(rows.size(), block_rows * strips_in_block);
    const double steps = (waves + ragged_end) * (strip + phase.group.warm_up);
    if (steps >= least_steps) continue;
    least_steps = steps;
    best = with_height(strip);
  }
  return best;
}

}  // namespace gaso::gpu

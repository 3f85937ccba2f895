// Noise is what a second difference along both axes leaves of the quieter blocks of an image.
#include "filters/video/noise.hpp"

#include "filters/window.hpp"

namespace gaso::filters::video {
namespace {

using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;

constexpr Size grid{16, 8};
constexpr int blocks = grid.width * grid.height;
constexpr int side = 16;
constexpr int half_side = side / 2;
// Blocks with less noise than this level, such as black bars, say nothing of the rest.
constexpr double flat_level = 0.1 / 255;
// The lower quartile of blocks of pure noise is about this much of its variance.
constexpr double quartile_share = 0.9;

// Column b, row y holds the sum of squares along row y of block b.
StageId row_energies(graph::Graph& graph, const Plane& plane) {
  StageBuilder stage(graph, "denoise.rows", {blocks, side});
  const StageId source = plane.picture.stage();
  const auto first = [&](Value cell, int cells, int axis) {
    const Value centre = (to_float(cell) + 0.5) * (1.0 / cells);
    return to_int(centre * to_float(stage.extent_of(source, axis))) - half_side;
  };
  const Value left = first(floor_mod(stage.x(), grid.width), grid.width, 0);
  const Value y = first(floor_div(stage.x(), grid.width), grid.height, 1) + stage.y();
  const auto add_pixel = [&](Value step, Values sum) {
    for (int c = 0; c < static_cast<int>(plane.colours); ++c) {
      const auto across = [&](int down) {
        const auto at = [&](int right) {
          return to_float(stage.load(source, c, left + step + right, y + down, Border::reflect101));
        };
        return at(-1) - 2 * at(0) + at(1);
      };
      const Value residue = across(-1) - 2 * across(0) + across(1);
      sum[0] = fma(residue, residue, sum[0]);
    }
    return sum;
  };
  return stage.finish(stage.repeat(side, false, {stage.real(0)}, add_pixel));
}

StageId block_variances(graph::Graph& graph, const Plane& plane, StageId rows) {
  constexpr double gain = 36;  // The squares of the difference's weights.
  StageBuilder stage(graph, "denoise.blocks", {blocks, 1});
  const Value energy = sum_of_taps(stage, side, [&](Value row) {
    return Tap{stage.pixel(rows, stage.x(), row, Border::inside), nullptr};
  })[0];
  const Value variance = energy * (1 / (gain * side * side * static_cast<double>(plane.colours)));
  const double flat = flat_level * plane.span;
  return stage.finish(Values{select(variance > flat * flat, variance, 0)});
}

// Keeps the variances up to the lower quartile of those that are not 0. If most are 0, as in a
// drawing, the rest are its lines and not noise.
StageId quieter_blocks(graph::Graph& graph, StageId variances) {
  StageBuilder stage(graph, "denoise.quiet", {blocks, 1});
  const Value own = stage.pixel(variances)[0];
  const Values counts = sum_of_taps(stage, blocks, [&](Value block) {
    const Value other = stage.load(variances, 0, block, stage.y(), Border::inside);
    const auto count = [&](Value condition) { return select(condition, stage.integer(1), 0); };
    return Tap{{count(other < own), count(equal(other, 0))}, nullptr};
  });
  const Value below = counts[0];
  const Value flat = counts[1];
  const Value is_quiet = (4 * (below - flat) <= blocks - flat) & (2 * flat <= blocks);
  return stage.finish(Values{select(is_quiet, own, 0)});
}

}  // namespace

StageId estimate_noise(graph::Graph& graph, const Plane& plane) {
  const StageId quiet =
      quieter_blocks(graph, block_variances(graph, plane, row_energies(graph, plane)));
  StageBuilder stage(graph, "denoise.noise", {1, 1});
  const Values largest =
      stage.repeat(blocks, false, {stage.real(0)}, [&](Value block, const Values& most) {
        return Values{max(most[0], stage.load(quiet, 0, block, stage.y(), Border::inside))};
      });
  return stage.finish(Values{largest[0] * (1 / quartile_share)});
}

}  // namespace gaso::filters::video

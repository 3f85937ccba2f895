// Each axis is shrunk by a quadratic B-spline, blurred, and enlarged by the same spline. The small
// blur is the one that makes all three together come closest to the wanted taps.
#include "filters/pyramid.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

constexpr int largest_cell = 64;
constexpr int spline_cells = 3;

// Of something that is 0 beyond its entries.
double entry_at(const std::vector<double>& entries, std::int64_t index) {
  return index >= 0 && index < std::ssize(entries) ? entries[index] : 0;
}

// The weights of a cell's sample and its two neighbours, for a pixel that lies `t` into the cell.
template <class Number>
std::array<Number, spline_cells> spline_weights(Number t) {
  return {(1 - t) * (1 - t) * 0.5, 0.75 - (t - 0.5) * (t - 0.5), t * t * 0.5};
}

struct Level {
  int cell = 1;
  std::vector<double> spline;  // Over the pixels of three cells. It totals `cell`.
  std::vector<double> taps;    // Between cells.

  int radius() const { return static_cast<int>(taps.size()) / 2; }
};

std::vector<double> spline_over(int cell) {
  std::vector<double> spline(static_cast<std::size_t>(spline_cells) * cell);
  for (int pixel = 0; pixel < std::ssize(spline); ++pixel)
    spline[pixel] = spline_weights((pixel % cell + 0.5) / cell)[spline_cells - 1 - pixel / cell];
  return spline;
}

// By least squares, whose equations are solved one at a time until they have settled.
Level fitted_level(const std::vector<double>& wanted, int cell) {
  constexpr int rounds = 200;
  Level level{cell, spline_over(cell)};
  const int length = spline_cells * cell;
  std::vector<double> overlap(2 * length - 1);
  for (int a = 0; a < length; ++a) {
    for (int b = 0; b < length; ++b)
      overlap[a - b + length - 1] += level.spline[a] * level.spline[b];
  }
  std::array<double, 2 * spline_cells - 1> coupling{};  // Between taps this far apart.
  for (int apart = 0; apart < std::ssize(coupling); ++apart) {
    for (int at = (length - 1) % cell; at < std::ssize(overlap); at += cell)
      coupling[apart] += overlap[at] * entry_at(overlap, at + apart * cell) / cell;
  }
  const int reach = static_cast<int>(wanted.size()) / 2;
  const int radius = ceil_div(reach, cell);
  std::vector<double> targets(2 * radius + 1);
  for (int tap = 0; tap < std::ssize(targets); ++tap) {
    for (int at = 0; at < std::ssize(overlap); ++at)
      targets[tap] +=
          overlap[at] * entry_at(wanted, (tap - radius) * cell + at - (length - 1) + reach);
  }
  level.taps.resize(targets.size());
  for (int round = 0; round < rounds; ++round) {
    for (int tap = 0; tap < std::ssize(targets); ++tap) {
      double rest = targets[tap];
      for (int apart = 1; apart < std::ssize(coupling); ++apart)
        rest -= coupling[apart] *
                (entry_at(level.taps, tap - apart) + entry_at(level.taps, tap + apart));
      level.taps[tap] = rest / coupling[0];
    }
  }
  std::copy_n(level.taps.begin(), radius, level.taps.rbegin());
  // What they lack belongs beyond their ends.
  const double lacking = 1 - std::reduce(level.taps.begin(), level.taps.end());
  level.taps.front() = level.taps.back() += lacking / 2;
  return level;
}

// The most that a result can be off, as a share of full scale. It is half the sum of the errors of
// the weights, since those that are too large and too small come to the same.
double worst_error(const Level& level, const std::vector<double>& wanted) {
  const int cell = level.cell;
  const int first = -(level.radius() + 2) * cell;  // The first pixel that one of cell 0 reads.
  const int reach = static_cast<int>(wanted.size()) / 2;
  double worst = 0;
  for (int x = 0; x < ceil_div(cell, 2); ++x) {
    std::vector<double> weights(cell - 2 * first);
    const std::array near = spline_weights((x + 0.5) / cell);
    for (int source = 0; source < std::ssize(level.taps) + 2; ++source) {
      double share = 0;
      for (int k = 0; k < spline_cells; ++k) share += near[k] * entry_at(level.taps, source - k);
      for (int pixel = 0; pixel < std::ssize(level.spline); ++pixel)
        weights[source * cell + pixel] += share * level.spline[pixel] / cell;
    }
    double errors = 0;
    for (int pixel = 0; pixel < std::ssize(weights); ++pixel)
      errors += std::abs(weights[pixel] - entry_at(wanted, first + pixel - x + reach));
    worst = std::max(worst, errors / 2);
  }
  return worst;
}

std::optional<Level> smallest_level(std::vector<double> taps, double tolerance) {
  constexpr int fewest_cells = 8;
  const double total = std::reduce(taps.begin(), taps.end());
  for (double& tap : taps) tap /= total;
  for (int cell = largest_cell; cell > 1; cell /= 2) {
    if (std::ssize(taps) < std::int64_t{fewest_cells} * cell) continue;
    if (Level level = fitted_level(taps, cell); worst_error(level, taps) < tolerance) return level;
  }
  return {};
}

Window line_along(int axis, std::vector<double> weights, int first, int step, ir::Border border) {
  const int count = static_cast<int>(weights.size());
  if (axis == 0) return {{count, 1}, std::move(weights), first, 0, {step, 1}, border};
  return {{1, count}, std::move(weights), 0, first, {1, step}, border};
}

Values enlarged_along(StageBuilder& stage, StageId from, int axis, int cell) {
  const Value place = axis == 0 ? stage.x() : stage.y();
  const Value first = floor_div(place, cell);
  const std::array weights = spline_weights((to_float(place - first * cell) + 0.5) * (1.0 / cell));
  return sum_of_taps(stage, spline_cells, [&](Value k) {
    return Tap{
        stage.pixel(from, axis == 0 ? first + k : stage.x(), axis == 0 ? stage.y() : first + k,
                    ir::Border::inside),
        [weight = weights[static_cast<std::size_t>(*k.constant())]](ir::Type) { return weight; }};
  });
}

}  // namespace

std::optional<Blend> blur_by_pyramid(graph::Graph& graph, const std::string& name,
                                     const graph::Extent& size,
                                     const std::array<std::vector<double>, 2>& taps,
                                     ir::Border border, double tolerance) {
  std::array<Level, 2> levels;
  for (int axis = 0; axis < 2; ++axis) {
    std::optional<Level> level = smallest_level(taps[axis], tolerance / 2);
    if (!level) return {};
    levels[axis] = std::move(*level);
  }
  Blend recipe{.name = name};
  graph::Extent extent = size;
  const auto set_cells = [&](int axis, int more) {
    extent[axis] = graph.derive(
        [more, cell = levels[axis].cell](int pixels) { return ceil_div(pixels, cell) + more; },
        size[axis]);
  };
  const auto name_for = [&](const char* step, int axis) {
    return fmt::format("{}.{}.{}", name, step, axis == 0 ? "across" : "down");
  };
  // Whole rows are the cheaper to blend, so the largest images are blended down.
  for (const int axis : {1, 0}) {
    Level& level = levels[axis];
    const double unit = 8.0 * level.cell * level.cell;  // It makes the spline's weights whole.
    std::vector<double> weights = level.spline;
    for (double& weight : weights) weight *= unit;
    for (double& tap : level.taps) tap /= unit * level.cell;
    const bool is_first = recipe.passes.empty();
    set_cells(axis, 2 * level.radius() + 2);
    recipe.passes.push_back(window_pass(
        name_for("shrink", axis), extent,
        line_along(axis, weights, -(level.radius() + 2) * level.cell, level.cell, border)));
    if (is_first && weights.size() <= longest_written_line) add_byte_sums(recipe.passes.back());
  }
  for (const int axis : {0, 1}) {
    set_cells(axis, 2);
    recipe.passes.push_back(
        window_pass(name_for("blur", axis), extent,
                    line_along(axis, levels[axis].taps, 0, 1, ir::Border::inside)));
  }
  for (const int axis : {0, 1}) {
    extent[axis] = size[axis];
    recipe.passes.push_back({name_for("enlarge", axis), extent,
                             [axis, cell = levels[axis].cell](StageBuilder& stage, StageId from) {
                               return enlarged_along(stage, from, axis, cell);
                             }});
  }
  return recipe;
}

}  // namespace gaso::filters

#include "filters/lookup.hpp"

namespace gaso::filters {

using ir::Value;
using ir::Values;

Value along_curve(Value level, const std::vector<float>& entries) {
  const auto table = ir::Table::of(entries);
  const double last = entries.size() - 1;
  const Value place = clamp(level * last, 0, last);
  const Value cell = min(floor(place), last - 1);
  const Value below = level.builder->table(table, to_int(cell));
  return fma(level.builder->table(table, to_int(cell) + 1) - below, place - cell, below);
}

// The path from a cell's first corner to its last steps along the largest fraction first. The
// tetrahedron of its four corners holds the point.
Values tetrahedral(const Values& rgb, const ColourTable& cube, double top) {
  const auto table = ir::Table::of(cube.colours);
  ir::Builder& builder = *rgb.front().builder;
  const double last = cube.size - 1;
  const std::array<double, 3> steps{3, 3.0 * cube.size, 3.0 * cube.size * cube.size};
  Value first = builder.integer(0);
  Values fractions;
  for (std::size_t c = 0; c < 3; ++c) {
    const double scale = last / (cube.high[c] - cube.low[c]);
    const Value place = clamp(fma(rgb[c], scale / top, -cube.low[c] * scale), 0, last);
    const Value cell = min(floor(place), last - 1);
    fractions.push_back(place - cell);
    first = first + to_int(cell) * steps[c];
  }
  const Value most = max(max(fractions[0], fractions[1]), fractions[2]);
  const Value least = min(min(fractions[0], fractions[1]), fractions[2]);
  const Value middle =
      clamp(fractions[2], min(fractions[0], fractions[1]), max(fractions[0], fractions[1]));
  const auto step_of = [&](Value fraction) {
    const Value blue = builder.constant(ir::Type::i32, steps[2]);
    return select(equal(fractions[0], fraction), steps[0],
                  select(equal(fractions[1], fraction), steps[1], blue));
  };
  const double diagonal = steps[0] + steps[1] + steps[2];
  const Values corners{first, first + step_of(most), first + (diagonal - step_of(least)),
                       first + diagonal};
  const Values weights{1 - most, most - middle, middle - least, least};
  Values result;
  for (int c = 0; c < 3; ++c) {
    Value sum = builder.table(table, corners[0] + c) * weights[0];
    for (std::size_t k = 1; k < 4; ++k)
      sum = fma(builder.table(table, corners[k] + c), weights[k], sum);
    result.push_back(sum);
  }
  return result;
}

}  // namespace gaso::filters

#include "filters/lookup.hpp"

#include <algorithm>
#include <bit>

#include "ir/interpreter.hpp"

namespace gaso::filters {

using ir::Value;
using ir::Values;

namespace {

// A cube's entries, each of which takes one load.
class CubeEntries {
 public:
  CubeEntries(const std::vector<float>& colours, bool for_bytes) {
    const auto [least, most] = std::ranges::minmax(colours);
    is_packed_ = for_bytes && least >= -0.5 && most <= 1.5;
    low_ = is_packed_ ? std::min(least, 0.0F) : 0;
    range_ = std::max(most, 1.0F) - low_;
    std::vector<std::int32_t> words(colours.size() / 3);
    std::vector<float> quads(4 * words.size());
    for (std::size_t i = 0; i < colours.size(); ++i) {
      quads[i / 3 * 4 + i % 3] = colours[i];
      if (is_packed_)
        words[i / 3] |= std::lround((colours[i] - low_) / range_ * codes) << bits * (i % 3);
    }
    table_ = is_packed_ ? ir::Table::of(words) : ir::Table::of(quads);
  }

  Value at(Value entry, int channel) const {
    if (!is_packed_) return entry.builder->table(table_, entry * 4 + channel);
    return to_float(entry.builder->table(table_, entry) & (((1 << bits) - 1) << bits * channel));
  }

  // From a blend of what `at` gives.
  Value level_of(Value blend, int channel) const {
    return is_packed_ ? fma(blend, range_ / codes / (1 << bits * channel), low_) : blend;
  }

 private:
  static constexpr int bits = 10;
  static constexpr int codes = 4 * 255;

  bool is_packed_ = false;
  double low_ = 0;
  double range_ = 1;
  std::shared_ptr<const ir::Table> table_;
};

}  // namespace

// Each cubic meets the function at both ends of its piece, and a quarter of the way from each.
Value along_cubics(Value x, double low, double high, int pieces,
                   const std::function<Value(Value)>& function) {
  ir::Builder builder;
  const ir::Function code =
      builder.finish(Values{function(bitcast(ir::Type::f32, builder.x(INT32_MAX)))});
  ir::Interpreter interpreter(code, {}, {});
  const int step = (1 << 23) / pieces;
  const int first = std::bit_cast<int>(static_cast<float>(low));
  std::vector<float> factors;
  for (int start = first; start <= std::bit_cast<int>(static_cast<float>(high)); start += step) {
    const auto at = [&](int quarters) -> double {
      return std::bit_cast<float>(interpreter.run(start + step / 4 * quarters, 0)[0]);
    };
    const double a = at(0), b = at(1) - a, c = at(3) - a, d = at(4) - a;
    const double length = std::bit_cast<float>(start + step) - std::bit_cast<float>(start);
    for (const double factor : {a, (24 * b - 8 * c + 3 * d) / 3 / length,
                                (40 * c - 56 * b - 16 * d) / 3 / std::pow(length, 2),
                                (32 * b - 32 * c + 16 * d) / 3 / std::pow(length, 3)}) {
      factors.push_back(static_cast<float>(factor));
    }
  }
  const auto table = ir::Table::of(factors);
  const Value place = clamp(x, low, high);
  const Value bits = bitcast(ir::Type::i32, place);
  const Value past = place - bitcast(ir::Type::f32, bits & -step);
  const Value entry = x.builder->apply(ir::Op::shift_right_unsigned, bits - first,
                                       x.builder->integer(std::countr_zero<unsigned>(step))) *
                      4;
  Value sum = x.builder->table(table, entry + 3);
  for (int power = 2; power >= 0; --power)
    sum = fma(sum, past, x.builder->table(table, entry + power));
  return sum;
}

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
Values tetrahedral(const Values& rgb, const ColourTable& cube, double top, bool for_bytes) {
  const CubeEntries entries(cube.colours, for_bytes);
  ir::Builder& builder = *rgb.front().builder;
  const double last = cube.size - 1;
  const std::array<double, 3> steps{1, 1.0 * cube.size, 1.0 * cube.size * cube.size};
  Value first = builder.integer(0);
  Values fractions;
  for (std::size_t c = 0; c < 3; ++c) {
    const double scale = last / (cube.high[c] - cube.low[c]);
    const Value place = clamp(fma(rgb[c], scale / top, -cube.low[c] * scale), 0, last);
    const Value cell = to_int(min(place, last - 1));
    fractions.push_back(place - to_float(cell));
    first = first + cell * steps[c];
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
    Value sum = entries.at(corners[0], c) * weights[0];
    for (std::size_t k = 1; k < 4; ++k) sum = fma(entries.at(corners[k], c), weights[k], sum);
    result.push_back(entries.level_of(sum, c));
  }
  return result;
}

}  // namespace gaso::filters

#include "filters/resampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "base/arithmetic.hpp"

namespace gaso::filters {
namespace {

// Ratios with larger terms seldom have weights that are simple fractions.
constexpr int largest_fraction_term = 16;
constexpr int largest_denominator = 128;

// The least common denominator of one output's weights, or 1 if they are not simple fractions.
int denominator_of(const Resampling& axis, int output) {
  std::array<double, 6 * largest_fraction_term + 1> room{};
  const std::span weights = std::span(room).first(axis.taps);
  for (int input = axis.first(output); double& weight : weights)
    weight = axis.weight(input++, output);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (int denominator = 1; denominator <= largest_denominator; ++denominator) {
    const auto is_whole = [scale = denominator / total](double weight) {
      return std::abs(weight * scale - std::rint(weight * scale)) < 1e-9;
    };
    if (std::ranges::all_of(weights, is_whole)) return denominator;
  }
  return 1;
}

}  // namespace

Resampling between(Resampling axis, int from, int to) {
  axis.from = from;
  axis.to = to;
  if (axis.is_pillows != 0) {
    // Its errors may let in a tap at each end, which matters only where the box is flat.
    const double length = 2 * axis.pillow_reach();
    const int taps = static_cast<int>(axis.method == Method::area ? std::floor(length + 1e-6) + 1
                                                                  : std::ceil(length));
    axis.taps = axis.method == Method::nearest ? 1 : std::min(taps, from);
    return axis;
  }
  // Windows start a multiple of `spacing` apart, and those that start just before an input are
  // longest.
  const std::int64_t length = axis.input_length();
  const std::int64_t spacing =
      is_plain(axis) || from == to ? std::int64_t{2} * axis.step * std::gcd(from, to) : 1;
  const std::int64_t latest =
      length - spacing + floor_mod<std::int64_t>(axis.first_centre() - axis.reach(), spacing);
  const std::int64_t taps = ceil_div<std::int64_t>(latest + 2 * axis.reach(), length) - 1;
  axis.taps = static_cast<int>(std::clamp<std::int64_t>(taps, 1, axis.inputs()));
  return axis;
}

int whole_total(const Resampling& axis) {
  const bool widens = axis.antialias != 0 || axis.method == Method::area;
  const bool are_light =
      widens && axis.inputs() > 1 && 2.0 * axis.from >= (is_plain(axis) ? 3.0 : 6.0) * axis.to;
  // No resampling kernel's weights come to 2 without their signs, so a sum stays below 2^24.
  const int most = are_light ? 1 << 15 : 1 << 14;
  const int repeats = std::gcd(axis.from, axis.to);
  if (std::max(axis.from, axis.to) / repeats > largest_fraction_term) return most;
  // Simple fractions give many true halves, which would round down as often as up if the weights
  // were not exact. One period in the middle stands for most outputs, and the ends come second.
  int common = 1;
  const auto include = [&](int output) {
    const int both =
        std::lcm(common, denominator_of(axis, std::clamp(output, 0, axis.outputs() - 1)));
    if (both <= most / 8) common = both;
  };
  for (int output = 0; output < axis.to / repeats; ++output) include(axis.outputs() / 2 + output);
  for (const int output : {0, axis.outputs() - 1}) include(output);
  return round_down(most, common);
}

}  // namespace gaso::filters

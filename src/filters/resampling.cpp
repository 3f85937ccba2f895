#include "filters/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gaso::filters {
namespace {

double lanczos(double t) {
  if (t == std::floor(t)) return t == 0 ? 1 : 0;
  const double angle = std::numbers::pi * t;
  return 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

double bicubic(double t) {
  return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : -0.5 * (t - 1) * (t - 2) * (t - 2);
}

// Lengths are in units that put the centres of inputs and outputs on whole numbers: an input is
// 2·outputs long and an output 2·inputs. So no tap is won or lost by rounding.
struct Axis {
  std::int64_t inputs;
  std::int64_t outputs;
  Method method;
  bool antialias;

  std::int64_t centre_of(std::int64_t output) const { return (2 * output + 1) * inputs; }
  std::int64_t lobe() const { return 2 * (antialias ? std::max(inputs, outputs) : outputs); }

  // Weights are 0 from this distance on.
  std::int64_t reach() const {
    if (method == Method::area) return inputs + outputs;
    return lobe() * (method == Method::bilinear ? 1 : method == Method::bicubic ? 2 : 3);
  }

  std::int64_t begin(std::int64_t output) const {
    const std::int64_t before = floor_div(centre_of(output) - reach() - outputs, 2 * outputs);
    return std::max<std::int64_t>(before + 1, 0);
  }

  std::int64_t end(std::int64_t output) const {
    return std::min(ceil_div(centre_of(output) + reach() - outputs, 2 * outputs), inputs);
  }

  double weight(std::int64_t input, std::int64_t output) const {
    const std::int64_t distance = std::abs((2 * input + 1) * outputs - centre_of(output));
    if (distance >= reach()) return 0;
    if (method == Method::area) return std::min(reach() - distance, 2 * std::min(inputs, outputs));
    const double t = static_cast<double>(distance) / static_cast<double>(lobe());
    if (method == Method::bilinear) return 1 - t;
    return method == Method::bicubic ? bicubic(t) : lanczos(t);
  }
};

}  // namespace

Resampling resampling(int inputs, int outputs, Method method, bool antialias) {
  const Axis axis{inputs, outputs, method, antialias};
  Resampling result;
  for (int p = 0; p < outputs; ++p) {
    result.taps = std::max(result.taps, static_cast<int>(axis.end(p) - axis.begin(p)));
  }
  result.weights.resize(static_cast<std::size_t>(result.taps) * outputs);
  std::vector<double> weights(result.taps);
  for (int p = 0; p < outputs; ++p) {
    const int first = std::min(static_cast<int>(axis.begin(p)), inputs - result.taps);
    result.first.push_back(first);
    for (int k = 0; k < result.taps; ++k) weights[k] = axis.weight(first + k, p);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      result.weights[k * outputs + p] = static_cast<float>(weights[k] / total);
    }
  }
  return result;
}

std::vector<std::int32_t> nearest_inputs(int inputs, int outputs) {
  std::vector<std::int32_t> chosen(outputs);
  for (std::int64_t p = 0; p < outputs; ++p) {
    chosen[p] = static_cast<std::int32_t>((2 * p + 1) * inputs / (std::int64_t{2} * outputs));
  }
  return chosen;
}

}  // namespace gaso::filters

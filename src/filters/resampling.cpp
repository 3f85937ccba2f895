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

// Lengths are in units that put the centres of inputs and outputs on whole numbers, so no tap is
// won or lost by rounding. Input i has its centre at i·input_length.
struct ResampledAxis {
  Stretch stretch;
  Method method;
  bool antialias;
  std::int64_t input_length = std::int64_t{2} * stretch.step * stretch.to;
  std::int64_t output_length = std::int64_t{2} * stretch.step * stretch.from;

  // The last sample of chroma may lie beyond an image of odd size.
  std::int64_t centre_of(std::int64_t output) const {
    const std::int64_t first = std::int64_t{stretch.origin + 1} * (stretch.from - stretch.to);
    return std::clamp(first + output * output_length, -input_length / 2,
                      stretch.inputs() * input_length - input_length / 2);
  }

  std::int64_t lobe() const {
    return antialias ? std::max(input_length, output_length) : input_length;
  }

  // Weights are 0 from this distance on.
  std::int64_t reach() const {
    if (method == Method::area) return (input_length + output_length) / 2;
    return lobe() * (method == Method::bilinear ? 1 : method == Method::bicubic ? 2 : 3);
  }

  std::int64_t begin(std::int64_t output) const {
    const std::int64_t before = floor_div(centre_of(output) - reach(), input_length);
    return std::max<std::int64_t>(before + 1, 0);
  }

  std::int64_t end(std::int64_t output) const {
    return std::min<std::int64_t>(ceil_div(centre_of(output) + reach(), input_length),
                                  stretch.inputs());
  }

  double weight(std::int64_t input, std::int64_t output) const {
    const std::int64_t distance = std::abs(input * input_length - centre_of(output));
    if (distance >= reach()) return 0;
    if (method == Method::area) return std::min({reach() - distance, input_length, output_length});
    const double t = static_cast<double>(distance) / static_cast<double>(lobe());
    if (method == Method::bilinear) return 1 - t;
    return method == Method::bicubic ? catmull_rom(t) : lanczos(t);
  }
};

}  // namespace

double catmull_rom(double distance) {
  const double t = std::min(std::abs(distance), 2.0);
  return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : -0.5 * (t - 1) * (t - 2) * (t - 2);
}

Resampling resampling(const Stretch& stretch, Method method, bool antialias) {
  const ResampledAxis axis{stretch, method, antialias};
  const int inputs = stretch.inputs();
  const int outputs = stretch.outputs();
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

std::vector<std::int32_t> nearest_inputs(const Stretch& stretch) {
  const ResampledAxis axis{stretch, Method::nearest, false};
  std::vector<std::int32_t> chosen(stretch.outputs());
  for (int p = 0; p < stretch.outputs(); ++p) {
    const std::int64_t input = (axis.centre_of(p) + axis.input_length / 2) / axis.input_length;
    chosen[p] = std::min(static_cast<std::int32_t>(input), stretch.inputs() - 1);
  }
  return chosen;
}

}  // namespace gaso::filters

#include "filters/variable_gaussian.hpp"

#include <cmath>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "filters/blend.hpp"
#include "filters/call_numbers.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

using graph::Number;
using ir::Value;
using ir::Values;

// Each weight is an argument of the kernel, so the taps cannot be a loop.
constexpr int longest_radius = 32;

// From the centre outwards.
void compute_weights(double sigma, std::span<double> weights) {
  double total = weights[0] = 1;
  for (std::size_t k = 1; k < weights.size(); ++k) {
    // As for a constant sigma, weights that would be subnormal are left out.
    weights[k] = k > 8.5 * sigma ? 0 : std::exp(-0.5 * std::pow(k / sigma, 2));
    total += 2 * weights[k];
  }
  for (double& weight : weights) weight /= total;
}

Values weighted_line(graph::StageBuilder& stage, graph::StageId from, Size direction,
                     const std::vector<Number>& weights, ir::Border border) {
  const auto pixel_at = [&](int k) {
    const Value x = stage.x() + k * direction.width;
    return stage.pixel(from, x, stage.y() + k * direction.height, border);
  };
  Values sums(pixel_at(0).size(), stage.real(0));
  for (int k = static_cast<int>(weights.size()) - 1; k >= 0; --k) {
    const Value weight = value_of(stage, weights[k], ir::Type::f32, {0, 1});
    const Values before = pixel_at(-k);
    const Values after = pixel_at(k);
    for (std::size_t c = 0; c < sums.size(); ++c) {
      sums[c] = fma(to_float(k == 0 ? after[c] : before[c] + after[c]), weight, sums[c]);
    }
  }
  return sums;
}

}  // namespace

graph::Picture variable_gaussian(const Context& context, const graph::Picture& input,
                                 const Arguments& arguments) {
  if (!arguments.has("radius") || arguments.integer("radius") > longest_radius) {
    arguments.reject(arguments.has("radius") ? "radius" : "sigma",
                     fmt::format("a $name for sigma needs a radius, from 0 to {}; three times the "
                                 "largest sigma is usual",
                                 longest_radius));
  }
  Blend recipe{.name = "gaussian"};
  for (const bool across : {true, false}) {
    const int step = across ? context.subsampling.width : context.subsampling.height;
    const std::vector<Number> weights = context.graph.add_formula(
        {number_of(arguments["sigma"])}, ceil_div(arguments.integer("radius"), step) + 1,
        [step](auto sigma, auto found) { compute_weights(sigma[0] / step, found); });
    const auto sums = [=, border = border_of(arguments)](graph::StageBuilder& stage,
                                                         graph::StageId from) {
      return weighted_line(stage, from, across ? Size{1, 0} : Size{0, 1}, weights, border);
    };
    recipe.passes.push_back(
        {across ? "gaussian.across" : "gaussian.down", context.graph.extent_of(input), sums});
  }
  return blend(context.graph, input, recipe);
}

}  // namespace gaso::filters

// Filters that take the same weighted sum around every pixel.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "filters/blend.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;

// Weights over a positive divisor.
struct Kernel {
  std::vector<double> weights;
  double divisor = 1;
  bool whole = false;
};

double magnitude_of(const std::vector<double>& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0,
                         [](double sum, double weight) { return sum + std::abs(weight); });
}

// 0 for decimals that cancel but for their rounding, such as 0.1, 0.2 and -0.3.
double total_of(const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return std::abs(total) > 1e-12 * magnitude_of(weights) ? total : 0;
}

// The numbers in the lowest whole terms that a small factor gives, if a float can hold those.
std::optional<std::vector<double>> in_whole_terms(std::vector<double> numbers) {
  const auto makes_whole = [&](int factor) {
    return std::ranges::all_of(numbers, [factor](double number) {
      const double scaled = std::abs(number * factor);
      return scaled <= 0x1p24 && std::abs(scaled - std::round(scaled)) <= 1e-14 * scaled;
    });
  };
  for (int factor = 1; factor <= 256; ++factor) {
    if (!makes_whole(factor)) continue;
    int common = 0;
    for (double& number : numbers) {
      number = std::round(number * factor);
      common = std::gcd(common, static_cast<int>(number));
    }
    for (double& number : numbers) number /= common;
    return numbers;
  }
  return std::nullopt;
}

Kernel kernel_of(std::vector<double> weights, double divisor) {
  if (divisor < 0) std::ranges::transform(weights, weights.begin(), std::negate{});
  weights.push_back(std::abs(divisor));
  const auto whole = in_whole_terms(weights);
  Kernel kernel{whole.value_or(weights), 1, whole.has_value()};
  if (whole) {
    kernel.divisor = whole->back();
  } else {
    for (double& weight : kernel.weights) weight /= weights.back();
  }
  kernel.weights.pop_back();
  return kernel;
}

// The taps across and then down, divided by their sum unless it is 0.
Blend both_axes(const std::string& name, const Picture& input, const std::vector<double>& taps,
                ir::Border border) {
  const double sum = total_of(taps);
  if (taps.size() == 1 && sum != 0) return {};
  const Kernel line = kernel_of(taps, sum == 0 ? 1 : sum);
  const int count = static_cast<int>(taps.size());
  Blend recipe{.name = name,
               .passes = {window_pass(name + ".across", size_of(input),
                                      centred_window({count, 1}, line.weights, border)),
                          window_pass(name + ".down", size_of(input),
                                      centred_window({1, count}, line.weights, border))},
               .total = sum == 0 ? 0 : line.divisor * line.divisor,
               .divisor = line.divisor * line.divisor};
  if (line.whole) recipe.whole_magnitude = std::pow(magnitude_of(line.weights), 2);
  return recipe;
}

Picture box(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::vector<double> ones(arguments.integer("size"), 1);
  Blend recipe = both_axes("box", input, ones, border_of(arguments));
  recipe.rounding = arguments.choice<Rounding>("round");
  return blend(context.graph, input, recipe);
}

Picture separable(const Context& context, const Picture& input, const Arguments& arguments) {
  return blend(context.graph, input,
               both_axes("separable", input, arguments.numbers("taps"), border_of(arguments)));
}

std::vector<double> gaussian_taps(const Arguments& arguments) {
  const double sigma = arguments.number("sigma");
  const double asked = arguments.has("radius") ? arguments.number("radius") : std::ceil(3 * sigma);
  // Weights further out are below 1e-15, and their products would be slow subnormal numbers.
  const auto radius = static_cast<int>(std::min(asked, 8.5 * sigma));
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k) {
    taps.push_back(k == 0 ? 1 : std::exp(-0.5 * std::pow(k / sigma, 2)));
  }
  return taps;
}

Picture gaussian(const Context& context, const Picture& input, const Arguments& arguments) {
  return blend(context.graph, input,
               both_axes("gaussian", input, gaussian_taps(arguments), border_of(arguments)));
}

Picture unsharp(const Context& context, const Picture& input, const Arguments& arguments) {
  std::vector<double> taps = gaussian_taps(arguments);
  // One tap would make no stage, and the chain would lose its variables.
  if (taps.size() == 1) taps = {0, 1, 0};
  const Literal& threshold = arguments["threshold"];
  Blend recipe = both_axes("unsharp", input, taps, border_of(arguments));
  recipe.adjust = [&](ir::Value blurred, ir::Value original) {
    ir::Builder& builder = *original.builder;
    const ir::Value detail = original - blurred;
    const ir::Value sharpened = fma(detail, number_value(builder, arguments["amount"]), original);
    if (!threshold.is_variable() && threshold.number == 0) return sharpened;
    const ir::Value least = number_value(builder, threshold) * full_scale(input.layout.format.type);
    return select(abs(detail) >= least, sharpened, original);
  };
  return blend(context.graph, input, recipe);
}

Picture convolve(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::vector<Literal>& rows = arguments["rows"].items;
  const Size size{static_cast<int>(rows.front().items.size()), static_cast<int>(rows.size())};
  const Kernel kernel = kernel_of(arguments.numbers("rows"), arguments.number("divisor"));
  Blend recipe{.name = "convolve",
               .passes = {window_pass("convolve", size_of(input),
                                      centred_window(size, kernel.weights, border_of(arguments)))},
               .total = total_of(kernel.weights),
               .divisor = kernel.divisor,
               .offset = arguments["offset"]};
  if (kernel.whole) recipe.whole_magnitude = magnitude_of(kernel.weights);
  return blend(context.graph, input, recipe);
}

void check_count(std::size_t count, std::string_view things) {
  if (count > largest_size) {
    fail<UsageError>("there are {} {}; a window can have at most {}", count, things, largest_size);
  }
  if (count % 2 == 1) return;
  fail<UsageError>(
      "there are {} {}, but a window needs an odd number to have a centre; add zeros "
      "on one side",
      count, things);
}

void check_taps(const Literal& taps) { check_count(numbers_in(taps).size(), "taps"); }

void check_rows(const Literal& rows) {
  check_count(rows.items.size(), "rows");
  check_count(rows.items.front().items.size(), "columns");
}

void check_divisor(const Literal& divisor) {
  if (std::abs(divisor.number) >= 1e-30) return;
  fail<UsageError>("cannot divide by {}; leave the divisor out to keep the sum", divisor.number);
}

}  // namespace

std::vector<Filter> linear_filters() {
  return {
      {.name = "box",
       .summary = "Takes the mean of a square around each pixel.",
       .parameters = {{.name = "size",
                       .kind = Kind::integer,
                       .help = "The square's width, which is odd.",
                       .low = 1,
                       .high = largest_size,
                       .check = check_odd},
                      {.name = "round",
                       .kind = Kind::choice,
                       .help = "How integer samples are rounded.",
                       .fallback = "nearest",
                       .choices = {"nearest", "down"}},
                      border_parameter()},
       .example = "box(3)",
       .apply = box},
      {.name = "separable",
       .summary = "Applies the same taps across and down, divided by their sum unless it is 0.",
       .parameters = {{.name = "taps",
                       .kind = Kind::numbers,
                       .help = "An odd number of weights, from left to right and top to bottom.",
                       .check = check_taps},
                      border_parameter()},
       .example = "separable([1, 4, 6, 4, 1])",
       .apply = separable},
      {.name = "gaussian",
       .summary = "Blurs with a sampled and normalised Gaussian.",
       .parameters =
           {{.name = "sigma", .help = "The standard deviation in pixels.", .low = 0, .high = 1000},
            {.name = "radius",
             .kind = Kind::integer,
             .help = "How far the window reaches from its centre.",
             .otherwise = "ceil(3 * sigma)",
             .low = 0,
             .high = largest_radius},
            border_parameter()},
       .example = "gaussian(1.5)",
       .apply = gaussian},
      {.name = "convolve",
       .summary = "Applies a matrix of weights as it is written, without flipping it.",
       .parameters = {{.name = "rows",
                       .kind = Kind::matrix,
                       .help = "The weights, top row first, with an odd width and height.",
                       .check = check_rows},
                      {.name = "divisor",
                       .help = "What the sum is divided by.",
                       .fallback = "1",
                       .check = check_divisor},
                      {.name = "offset",
                       .help = "A level that is added after dividing.",
                       .fallback = "0",
                       .variable = true},
                      border_parameter()},
       .example = "convolve([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])",
       .apply = convolve},
      {.name = "unsharp",
       .summary = "Sharpens by adding the difference between the image and its Gaussian blur.",
       .parameters = {{.name = "sigma",
                       .help = "The blur's standard deviation in pixels.",
                       .low = 0,
                       .high = 1000},
                      {.name = "amount",
                       .help = "What the difference is multiplied by.",
                       .fallback = "1",
                       .variable = true},
                      {.name = "threshold",
                       .help = "A sample that differs by less than this level is left alone.",
                       .fallback = "0",
                       .low = 0,
                       .high = 1,
                       .variable = true},
                      border_parameter()},
       .example = "unsharp(2, amount=0.8)",
       .apply = unsharp},
  };
}

}  // namespace gaso::filters

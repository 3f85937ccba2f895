// Filters that take the same weighted sum around every pixel.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "filters/blend.hpp"
#include "filters/box.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/pyramid.hpp"
#include "filters/registry.hpp"
#include "filters/sliding.hpp"
#include "filters/variable_gaussian.hpp"
#include "filters/yuv/routes.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;

constexpr double total_of_16_bits = 65536;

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

// Rounded to 16 bits, a blur's weights give exact sums of u8 samples, in floats and in a GPU's dot
// products alike. The sums stray by hundredths of a level at most.
std::optional<std::vector<double>> in_16_bits(std::vector<double> weights) {
  const auto is_share = [](double weight) { return weight >= 0 && weight < 0.999; };
  if (weights.size() > longest_written_line || !std::ranges::all_of(weights, is_share)) return {};
  for (double& weight : weights) weight = std::round(weight * total_of_16_bits);
  *std::ranges::max_element(weights) += total_of_16_bits - total_of(weights);
  return weights;
}

// The taps along an axis whose samples are `step` pixels apart.
using Taps = std::function<std::vector<double>(int step)>;

// The taps across and then down, each divided by their sum unless it is 0.
Blend both_axes(const std::string& name, const Context& context, const Picture& input,
                const Taps& taps_for, ir::Border border) {
  Blend recipe{.name = name, .whole_magnitude = 1};
  double first_total = 1;
  for (const bool across : {true, false}) {
    const auto taps = taps_for(across ? context.subsampling.width : context.subsampling.height);
    const double sum = total_of(taps);
    if (taps.size() == 1 && sum != 0) continue;
    Kernel line = kernel_of(taps, sum == 0 ? 1 : sum);
    const bool may_round = across && !line.whole && sum != 0 && blends_bytes(input);
    const auto rounded = may_round ? in_16_bits(line.weights) : std::nullopt;
    if (rounded) {
      line = {*rounded, total_of_16_bits};
      first_total = total_of_16_bits;
    } else if (first_total != 1) {
      // Dividing these weights saves dividing each result.
      for (double& weight : line.weights) weight /= first_total;
      line.divisor /= first_total;
    }
    const int count = static_cast<int>(taps.size());
    recipe.passes.push_back(window_pass(
        name + (across ? ".across" : ".down"), context.graph.extent_of(input),
        centred_window(across ? Size{count, 1} : Size{1, count}, line.weights, border)));
    if (rounded) add_byte_sums(recipe.passes.back());
    recipe.total *= sum == 0 ? 0 : line.divisor;
    recipe.divisor *= line.divisor;
    if (!line.whole) recipe.whole_magnitude.reset();
    if (recipe.whole_magnitude) *recipe.whole_magnitude *= magnitude_of(line.weights);
  }
  return recipe;
}

// A window for pixels as one for samples `step` apart. A weight that falls between two is shared.
Window subsampled(const Window& window, Size step) {
  const int reach_x = ceil_div(window.size.width / 2, step.width);
  const int reach_y = ceil_div(window.size.height / 2, step.height);
  const Size size{2 * reach_x + 1, 2 * reach_y + 1};
  std::vector<double> weights(static_cast<std::size_t>(size.width) * size.height);
  for (int k = 0; k < std::ssize(window.weights); ++k) {
    const int x = k % window.size.width + window.left + reach_x * step.width;
    const int y = k / window.size.width + window.top + reach_y * step.height;
    const int shares = step.width * step.height;
    for (int i = 0; i < shares; ++i) {
      const int column = (x + i % step.width) / step.width;
      const int row = (y + i / step.width) / step.height;
      weights[row * size.width + column] += window.weights[k] / shares;
    }
  }
  return centred_window(size, std::move(weights), window.border);
}

Picture box(const Context& context, const Picture& input, const Arguments& arguments) {
  const int radius = arguments.integer("size") / 2;
  const auto side = [&](int step) { return 2 * ceil_div(radius, step) + 1; };
  const Size window{side(context.subsampling.width), side(context.subsampling.height)};
  const auto rounding = arguments.choice<Rounding>("round");
  if (is_large(window))
    return large_box(context.graph, input, window, border_of(arguments), rounding);
  const auto ones = [&](int step) { return std::vector<double>(side(step), 1); };
  Blend recipe = both_axes("box", context, input, ones, border_of(arguments));
  recipe.rounding = rounding;
  return blend(context.graph, input, recipe);
}

Picture separable(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::vector<double> given = arguments.numbers("taps");
  const Window line = centred_window({static_cast<int>(given.size()), 1}, given, {});
  const auto taps = [&](int step) { return subsampled(line, {step, 1}).weights; };
  return blend(context.graph, input,
               both_axes("separable", context, input, taps, border_of(arguments)));
}

std::vector<double> gaussian_taps(const Arguments& arguments, int step) {
  const double sigma = arguments.number("sigma") / step;
  const double asked =
      std::ceil(arguments.has("radius") ? arguments.number("radius") / step : 3 * sigma);
  // Weights further out are below 1e-15, and their products would be slow subnormal numbers.
  const auto radius = static_cast<int>(std::min(asked, 8.5 * sigma));
  check_limit(Limit::window, 2 * radius + 1, "a window");
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k) {
    taps.push_back(k == 0 ? 1 : std::exp(-0.5 * std::pow(k / sigma, 2)));
  }
  return taps;
}

// `gain` is what the blur's errors are multiplied by.
Blend gaussian_blur(const std::string& name, const Context& context, const Picture& input,
                    const Taps& taps, ir::Border border, double gain = 1) {
  constexpr double within_a_level = 0.8 / 255;
  const std::optional<Blend> pyramid =
      blends_bytes(input)
          ? blur_by_pyramid(context.graph, name, context.graph.extent_of(input),
                            {taps(context.subsampling.width), taps(context.subsampling.height)},
                            border, within_a_level / gain)
          : std::nullopt;
  Blend recipe = pyramid ? *pyramid : both_axes(name, context, input, taps, border);
  recipe.is_a_plain_mean = border != ir::Border::zero;
  return recipe;
}

Picture gaussian(const Context& context, const Picture& input, const Arguments& arguments) {
  if (arguments["sigma"].is_variable()) return variable_gaussian(context, input, arguments);
  const auto taps = [&](int step) { return gaussian_taps(arguments, step); };
  return blend(context.graph, input,
               gaussian_blur("gaussian", context, input, taps, border_of(arguments)));
}

Picture unsharp(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto taps = [&](int step) {
    const std::vector<double> line = gaussian_taps(arguments, step);
    // One tap would make no stage, and the chain would lose its variables.
    return line.size() == 1 ? std::vector<double>{0, 1, 0} : line;
  };
  const Literal& threshold = arguments["threshold"];
  const bool has_threshold = threshold.is_variable() || threshold.number != 0;
  const double gain = has_threshold || arguments["amount"].is_variable()
                          ? INFINITY
                          : std::max(1.0, std::abs(arguments.number("amount")));
  Blend recipe = gaussian_blur("unsharp", context, input, taps, border_of(arguments), gain);
  recipe.adjust = [&](ir::Value blurred, ir::Value original) {
    ir::Builder& builder = *original.builder;
    const ir::Value detail = original - blurred;
    const ir::Value sharpened = fma(detail, number_value(builder, arguments["amount"]), original);
    if (!has_threshold) return sharpened;
    const ir::Value least = number_value(builder, threshold) * full_scale(input.layout.format.type);
    return select(abs(detail) >= least, sharpened, original);
  };
  return blend(context.graph, input, recipe);
}

Picture convolve(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::vector<Literal>& rows = arguments["rows"].items;
  const Size size{static_cast<int>(rows.front().items.size()), static_cast<int>(rows.size())};
  Window window = subsampled(centred_window(size, arguments.numbers("rows"), border_of(arguments)),
                             context.subsampling);
  const Kernel kernel = kernel_of(window.weights, arguments.number("divisor"));
  window.weights = kernel.weights;
  Blend recipe{.name = "convolve",
               .passes = {window_pass("convolve", context.graph.extent_of(input), window)},
               .total = total_of(kernel.weights),
               .divisor = kernel.divisor,
               .offset = arguments["offset"]};
  if (kernel.whole) recipe.whole_magnitude = magnitude_of(kernel.weights);
  return blend(context.graph, input, recipe);
}

void check_count(std::size_t count, std::string_view things) {
  check_limit(Limit::window, count, "a window");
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
       .apply = box,
       .on_yuv = yuv::blur},
      {.name = "separable",
       .summary = "Applies the same taps across and down, divided by their sum unless it is 0.",
       .parameters = {{.name = "taps",
                       .kind = Kind::numbers,
                       .help = "An odd number of weights, from left to right and top to bottom.",
                       .check = check_taps},
                      border_parameter()},
       .example = "separable([1, 4, 6, 4, 1])",
       .apply = separable,
       .on_yuv = yuv::separable},
      {.name = "gaussian",
       .summary = "Blurs with a sampled and normalised Gaussian.",
       .parameters = {{.name = "sigma",
                       .help = "The standard deviation in pixels.",
                       .low = 0,
                       .high = 1000,
                       .variable = true},
                      {.name = "radius",
                       .kind = Kind::integer,
                       .help = "How far the window reaches from its centre.",
                       .otherwise = "ceil(3 * sigma)",
                       .low = 0,
                       .high = largest_radius},
                      border_parameter()},
       .example = "gaussian(1.5)",
       .apply = gaussian,
       .on_yuv = yuv::blur},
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
       .apply = convolve,
       .on_yuv = yuv::convolve},
      {.name = "unsharp",
       .summary = "Sharpens by adding the difference between the image and its Gaussian blur.",
       .parameters = {{.name = "sigma",
                       .help = "The blur's standard deviation in pixels.",
                       .low = 0,
                       .high = 1000},
                      {.name = "amount",
                       .help = "What the difference is multiplied by.",
                       .fallback = "1",
                       .low = -32,
                       .high = 32,
                       .variable = true},
                      {.name = "threshold",
                       .help = "A sample that differs by less than this level is left alone.",
                       .fallback = "0",
                       .low = 0,
                       .high = 1,
                       .variable = true},
                      border_parameter()},
       .example = "unsharp(2, amount=0.8)",
       .apply = unsharp,
       .on_yuv = yuv::blur},
  };
}

}  // namespace gaso::filters

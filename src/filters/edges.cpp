// Filters that measure how an image changes from pixel to pixel. Their results are f32.
#include <cmath>

#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/window.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

// Ends a filter with a measure for each channel. Straight alpha is kept in place of its own.
Picture finish_measures(StageBuilder& stage, const Picture& input, Values measures) {
  Layout layout = input.layout;
  if (has_straight_alpha(input)) {
    measures.back() = graph::to_level(stage.pixel(input.stage()).back(), layout.format.type);
  }
  layout.format.type = SampleType::f32;
  return {layout, {stage.finish(measures)}};
}

Values as_levels(Values sums, const Picture& input) {
  for (Value& sum : sums) sum = to_float(sum) * (1.0 / full_scale(input.layout.format.type));
  return sums;
}

// On the samples' scale.
Values gradient(StageBuilder& stage, const Picture& input, bool across, ir::Border border) {
  const std::vector<double> weights = across ? std::vector<double>{-1, 0, 1, -2, 0, 2, -1, 0, 1}
                                             : std::vector<double>{-1, -2, -1, 0, 0, 0, 1, 2, 1};
  return weighted_sum(stage, input.stage(), centred_window({3, 3}, weights, border));
}

Picture sobel(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::string& axis = arguments.text("axis");
  StageBuilder stage(context.graph, "sobel", context.graph.extent_of(input));
  Values sums = gradient(stage, input, axis != "y", border_of(arguments));
  if (axis == "magnitude") {
    const Values down = gradient(stage, input, false, border_of(arguments));
    for (std::size_t c = 0; c < sums.size(); ++c) {
      const Value dx = to_float(sums[c]);
      const Value dy = to_float(down[c]);
      sums[c] = sqrt(fma(dx, dx, dy * dy));
    }
  }
  return finish_measures(stage, input, as_levels(sums, input));
}

Picture laplacian(const Context& context, const Picture& input, const Arguments& arguments) {
  StageBuilder stage(context.graph, "laplacian", context.graph.extent_of(input));
  const Window window = centred_window({3, 3}, {0, 1, 0, 1, -4, 1, 0, 1, 0}, border_of(arguments));
  return finish_measures(stage, input,
                         as_levels(weighted_sum(stage, input.stage(), window), input));
}

// What gradients are multiplied by. Those of integers cannot overflow, so theirs waits to the end.
double gradient_scale(const Picture& input, int block) {
  return 1 / (4.0 * block * full_scale(input.layout.format.type));
}

// dx², dx·dy and dy² of each channel but straight alpha.
StageId gradient_products(graph::Graph& graph, const Picture& input, int block, ir::Border border) {
  StageBuilder stage(graph, "harris.products", graph.extent_of(input));
  const Values across = gradient(stage, input, true, border);
  const Values down = gradient(stage, input, false, border);
  const double scale = is_float(input.layout.format.type) ? gradient_scale(input, block) : 1;
  Values products;
  for (std::size_t c = 0; c < across.size() - (has_straight_alpha(input) ? 1 : 0); ++c) {
    const Value dx = to_float(across[c]) * scale;
    const Value dy = to_float(down[c]) * scale;
    products.insert(products.end(), {dx * dx, dx * dy, dy * dy});
  }
  return stage.finish(products);
}

Picture harris(const Context& context, const Picture& input, const Arguments& arguments) {
  const int block = arguments.integer("block");
  const ir::Border border = border_of(arguments);
  const std::vector<double> ones(block, 1);
  const StageId products = gradient_products(context.graph, input, block, border);

  StageBuilder across(context.graph, "harris.across", context.graph.extent_of(input));
  const StageId rows =
      across.finish(weighted_sum(across, products, centred_window({block, 1}, ones, border)));

  StageBuilder down(context.graph, "harris.down", context.graph.extent_of(input));
  const Values sums = weighted_sum(down, rows, centred_window({1, block}, ones, border));
  const Value k = number_value(down, arguments["k"]);
  Values responses(input.layout.format.channel_count());
  for (std::size_t c = 0; c < sums.size() / 3; ++c) {
    const Value xx = sums[3 * c];
    const Value xy = sums[3 * c + 1];
    const Value yy = sums[3 * c + 2];
    const Value trace = xx + yy;
    responses[c] = fma(xx, yy, -fma(xy, xy, k * trace * trace));
    if (!is_float(input.layout.format.type)) {
      responses[c] = responses[c] * std::pow(gradient_scale(input, block), 4);
    }
  }
  return finish_measures(down, input, responses);
}

}  // namespace

std::vector<Filter> edge_filters() {
  return {
      {.name = "sobel",
       .summary = "Gives the 3x3 Sobel gradient of the levels, as f32.",
       .parameters = {{.name = "axis",
                       .kind = Kind::choice,
                       .help = "The gradient to the right, the one downwards, or its length.",
                       .fallback = "magnitude",
                       .choices = {"x", "y", "magnitude"}},
                      border_parameter()},
       .example = "sobel(x)",
       .apply = sobel,
       .on_yuv = yuv::measure},
      {.name = "laplacian",
       .summary =
           "Gives the sum of the four nearest levels less four times the pixel's own, as f32.",
       .parameters = {border_parameter()},
       .example = "laplacian",
       .apply = laplacian,
       .on_yuv = yuv::measure},
      {.name = "harris",
       .summary = "Gives the Harris corner response, as f32.",
       .parameters = {{.name = "block",
                       .kind = Kind::integer,
                       .help = "The width of the square that is summed, which is odd.",
                       .fallback = "3",
                       .low = 1,
                       .high = largest_size,
                       .check = check_odd},
                      {.name = "k",
                       .help = "How much an edge counts against a corner.",
                       .fallback = "0.04",
                       .variable = true},
                      border_parameter()},
       .example = "harris(block=5)",
       .apply = harris,
       .on_yuv = yuv::measure},
  };
}

}  // namespace gaso::filters

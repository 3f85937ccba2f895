#include <numeric>

#include <cmath>
#include "base/error.hpp"
#include "filters/blend.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resampling_pass.hpp"
#include "filters/resized_size.hpp"
#include "filters/varying/geometry.hpp"
#include "filters/video/fields.hpp"
#include "filters/yuv/geometry.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;

constexpr int x_axis = 0;
constexpr int y_axis = 1;
// A ratio with larger terms has too many phases to be worth a kernel of its own.
constexpr int largest_simple_term = 8;

// Across and down.
using Stretches = std::array<Stretch, 2>;

Stretches stretches(Size from, Size to, const yuv::Grid& grid = {}) {
  return {{{from.width, to.width, grid.across.step, grid.across.origin},
           {from.height, to.height, grid.down.step, grid.down.origin}}};
}

Size result_size(const Stretches& axes) { return {axes[x_axis].outputs(), axes[y_axis].outputs()}; }

Value nearest_input(StageBuilder& stage, Value output, const Stretch& stretch) {
  const int common = std::gcd(stretch.from, stretch.to);
  const int numerator = stretch.from / common;
  const int denominator = stretch.to / common;
  if (std::max(numerator, denominator) > largest_simple_term || !stretch.is_plain() ||
      stage.is_general()) {
    return stage.table(ir::Table::of(nearest_inputs(stretch)), output);
  }
  const int half = numerator / 2;
  return floor_div(output * numerator + half, denominator);
}

Picture pick_nearest(graph::Graph& graph, const Picture& input, const Stretches& axes) {
  Layout layout = input.layout;
  const Size size = result_size(axes);
  StageBuilder stage(graph, "resize", size);
  const Value x = nearest_input(stage, stage.x(), axes[x_axis]);
  const Value y = nearest_input(stage, stage.y(), axes[y_axis]);
  layout.width = size.width;
  layout.height = size.height;
  return {layout, {stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside))}};
}

Window block_of(int axis, int factor) {
  const Size size = axis == x_axis ? Size{factor, 1} : Size{1, factor};
  return {.size = size, .weights = std::vector<double>(factor, 1), .step = size};
}

// Whole rows are the cheaper to blend, so that comes first, unless it would make the image between
// the passes far larger than both the input and the result.
std::array<int, 2> pass_order(Size from, Size to) {
  const bool balloons = to.height > 2 * from.height && from.width > 2 * to.width;
  return balloons ? std::array{x_axis, y_axis} : std::array{y_axis, x_axis};
}

Blend resize_recipe(const graph::Graph& graph, const Stretches& axes, Method method, bool antialias,
                    const Picture& input) {
  Blend recipe{.name = "resize"};
  Size size{axes[x_axis].inputs(), axes[y_axis].inputs()};
  for (const int axis : pass_order(size, result_size(axes))) {
    const Stretch& stretch = axes[axis];
    const int inputs = stretch.inputs();
    const int outputs = stretch.outputs();
    if (stretch.from == stretch.to) continue;
    const std::string name = axis == y_axis ? "resize.down" : "resize.across";
    (axis == x_axis ? size.width : size.height) = outputs;
    if (method == Method::area && stretch.is_plain() && inputs % outputs == 0) {
      const int factor = inputs / outputs;
      recipe.passes.push_back(window_pass(name, size, block_of(axis, factor)));
      recipe.divisor *= factor;
    } else {
      Resampling plan = resampling(stretch, method, antialias);
      const std::optional<double> whole_total =
          blends_bytes(input) && axis == y_axis && recipe.passes.empty() ? make_weights_whole(plan)
                                                                         : std::nullopt;
      const Samples samples = whole_total                          ? Samples::bytes
                              : is_float(input.layout.format.type) ? Samples::floats
                                                                   : Samples::finite;
      recipe.passes.push_back(
          resampling_pass(name, axis, inputs, size, plan, samples, graph.is_general()));
      recipe.divisor_follows_size |= whole_total.has_value();
      recipe.divisor *= whole_total.value_or(1);
      recipe.lifts_halves = true;
    }
  }
  recipe.total = recipe.divisor;
  if (!recipe.lifts_halves) recipe.whole_magnitude = recipe.total;
  return recipe;
}

Picture resized(graph::Graph& graph, const Picture& input, Size to, Method method, bool antialias) {
  check_layout({to.width, to.height}, "the result of resize");  // Before its weights are computed.
  if (to == size_of(input)) return input;
  const auto filter = [&](const Picture& picture, yuv::Plane plane) {
    const yuv::Grid grid = plane == yuv::Plane::luma ? yuv::Grid{} : yuv::chroma_grid(input.layout);
    const Stretches axes = stretches(size_of(input), to, grid);
    if (method == Method::nearest) return pick_nearest(graph, picture, axes);
    return blend(graph, picture, resize_recipe(graph, axes, method, antialias, picture));
  };
  const auto planes = [&](const Picture& picture) {
    if (!picture.layout.format.is_yuv()) return filter(picture, yuv::Plane::luma);
    return yuv::map_planes(graph, picture, yuv::Domain::codes, filter);
  };
  return to.height == input.layout.height ? planes(input) : video::by_field(graph, input, planes);
}

Picture with_square_pixels(Picture picture) {
  if (!has_square_pixels(picture.layout.tags)) picture.layout.tags.pixel_aspect = {1, 1};
  return picture;
}

// The shape that pixels must have for a picture of another size to keep its own.
Rational stretched_aspect(const Layout& from, Size to) {
  const Rational aspect = from.tags.pixel_aspect;
  const Rational before = aspect.num > 0 ? aspect : Rational{1, 1};
  const Rational stretch =
      Rational::of(std::int64_t{from.width} * to.height, std::int64_t{from.height} * to.width);
  const Rational after =
      Rational::of(std::int64_t{before.num} * stretch.num, std::int64_t{before.den} * stretch.den);
  // Sizes such as 854x480 are only as near to a shape as whole pixels come.
  constexpr double unnoticed = 0.01;
  if (std::abs(stretch.value() - 1) < unnoticed) return aspect;
  return std::abs(after.value() - 1) < unnoticed ? Rational{1, 1} : after;
}

Picture resize(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto given = [&](std::string_view name) {
    return arguments.has(name) ? arguments.number(name) : 0;
  };
  const SizeRequest request{given("width"), given("height"), given("short"), given("scale")};
  const bool may_stretch = input.layout.tags.stretches_pixels;
  const Size size =
      resized_size(may_stretch ? size_of(input) : shown_size(input.layout), request, max_extent);
  Picture result = resized(context.graph, input, size, arguments.choice<Method>("method"),
                           arguments.boolean("antialias"));
  if (!may_stretch) return with_square_pixels(result);
  // A side that was worked out means to keep the shape, whatever had to be rounded.
  if (request.width > 0 && request.height > 0) {
    result.layout.tags.pixel_aspect = stretched_aspect(input.layout, size);
  }
  return result;
}

Picture letterbox(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size frame{arguments.integer("width"), arguments.integer("height")};
  const Size inner = fitted(shown_size(input.layout), frame);
  const Picture shown = with_square_pixels(
      resized(context.graph, input, inner, arguments.choice<Method>("method"), true));
  const int left = (frame.width - inner.width) / 2;
  const int top = (frame.height - inner.height) / 2;
  if (shown.layout.format.is_yuv()) return yuv::framed(context, shown, left, top, frame, arguments);
  return padded(context.graph, shown, left, top, frame, arguments);
}

void check_size_is_given_once(const Arguments& arguments) {
  const bool sides = arguments.has("width") || arguments.has("height");
  const int ways = int{sides} + int{arguments.has("short")} + int{arguments.has("scale")};
  if (ways != 1) {
    arguments.reject(arguments.has("scale") ? "scale" : "short",
                     "give the size in exactly one way, as in resize(640, 360), resize(short=256) "
                     "or resize(scale=0.5)");
  }
  if (!sides) return;
  if (!arguments.has("width") || !arguments.has("height")) {
    arguments.reject(arguments.has("width") ? "width" : "height",
                     "give both a width and a height; -1 for one of them keeps the aspect ratio");
  }
  if (arguments["width"].number < 0 && arguments["height"].number < 0) {
    arguments.reject("height",
                     "only one side can follow the aspect ratio; give the other in pixels");
  }
}

void check_side(const Literal& side) {
  if (side.number != 0) return;
  fail<UsageError>("a width or height cannot be 0; use -1 to keep the aspect ratio");
}

void check_scale(const Literal& scale) {
  if (scale.number <= 0) fail<UsageError>("the scale must be above 0; 0.5 halves the size");
}

Parameter side(std::string_view name, std::string_view help) {
  return {.name = name,
          .kind = Kind::integer,
          .help = help,
          .otherwise = "set by short or scale",
          .low = -2,
          .high = max_extent,
          .variable = true,
          .check = check_side};
}

}  // namespace

std::vector<Filter> resize_filters() {
  const Parameter method{.name = "method",
                         .kind = Kind::choice,
                         .help = "How samples are interpolated.",
                         .fallback = "bicubic",
                         .choices = {"nearest", "bilinear", "bicubic", "lanczos", "area"}};
  return {
      {.name = "resize",
       .summary = "Resamples the image to another size.",
       .parameters = {side("width",
                           "The new width; -1 keeps the aspect ratio, and -2 also makes it even."),
                      side("height", "The new height, or -1 or -2 as for the width."),
                      method,
                      {.name = "antialias",
                       .kind = Kind::boolean,
                       .help =
                           "Whether shrinking widens the kernel of bilinear, bicubic and lanczos.",
                       .fallback = "true"},
                      {.name = "short",
                       .kind = Kind::integer,
                       .help = "The new length of the shorter side, in place of width and height.",
                       .otherwise = "none",
                       .low = 1,
                       .high = max_extent,
                       .variable = true},
                      {.name = "scale",
                       .help = "A factor for both sides, in place of width and height.",
                       .otherwise = "none",
                       .variable = true,
                       .check = check_scale}},
       .example = "resize(1280, -2, method=lanczos)",
       .apply = resize,
       .check = check_size_is_given_once,
       .takes_yuv = true,
       .on_varying = varying::resize},
      {.name = "letterbox",
       .summary =
           "Resizes the image to fit a frame without changing its shape, and fills the rest.",
       .parameters = {pixels("width", 1, "The frame's width."),
                      pixels("height", 1, "The frame's height."), fill_parameter(), method},
       .example = "letterbox(640, 640, fill=0.447)",
       .apply = letterbox,
       .takes_yuv = true,
       .on_varying = varying::letterbox},
  };
}

}  // namespace gaso::filters

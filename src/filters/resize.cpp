#include "filters/resize.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "filters/blend.hpp"
#include "filters/call_numbers.hpp"
#include "filters/draws.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/pillow_resize.hpp"
#include "filters/registry.hpp"
#include "filters/resampling_pass.hpp"
#include "filters/resized_size.hpp"
#include "filters/video/fields.hpp"
#include "filters/yuv/geometry.hpp"
#include "graph/weight_tables.hpp"

namespace gaso::filters {
namespace {

using graph::Extent;
using graph::Number;
using graph::Picture;
using graph::StageBuilder;
using ir::Value;

constexpr int x_axis = 0;
constexpr int y_axis = 1;
// A ratio with larger terms has too many phases to be worth a kernel of its own.
constexpr int largest_simple_term = 8;
constexpr int most_whole_taps = 160;

// Across and down.
using Stretches = std::array<Stretch, 2>;

Stretches stretches(const Extent& from, const Extent& to, const yuv::Grid& grid, Resampling kind) {
  const auto along = [&](int axis, const auto& line) {
    kind.step = line.step;
    kind.origin = line.origin;
    return Stretch{from[axis], to[axis], std::bind_front(between, kind)};
  };
  return {along(x_axis, grid.across), along(y_axis, grid.down)};
}

// Only YUV has fewer samples than pixels, and its size is always known.
Number outputs_of(const Stretch& stretch) {
  return stretch.varies() ? stretch.to : Number{1.0 * stretch.example().outputs()};
}

Value nearest_input(StageBuilder& stage, Value output, const Stretch& stretch) {
  const Resampling plan = stretch.example();
  const int common = std::gcd(plan.from, plan.to);
  const int numerator = plan.from / common;
  const int denominator = plan.to / common;
  if (std::max(numerator, denominator) > largest_simple_term || !is_plain(plan) ||
      plan.is_pillows != 0 || stretch.varies() || stage.graph().is_pinned()) {
    const auto layout = [resampling = stretch.resampling](int from, int to) {
      return tasks::WeightTable{resampling(from, to)};
    };
    return stage.table(weight_tables(stage.graph(), stretch.from, stretch.to, 1, layout).windows,
                       output);
  }
  const int half = numerator / 2;
  return floor_div(output * numerator + half, denominator);
}

Picture pick_nearest(graph::Graph& graph, const Picture& input, const Stretches& axes) {
  StageBuilder stage(graph, "resize", {outputs_of(axes[x_axis]), outputs_of(axes[y_axis])});
  const Value x = nearest_input(stage, stage.x(), axes[x_axis]);
  const Value y = nearest_input(stage, stage.y(), axes[y_axis]);
  return like(input, graph, stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside)));
}

Window block_of(int axis, int factor) {
  const Size size = axis == x_axis ? Size{factor, 1} : Size{1, factor};
  return {.size = size, .weights = std::vector<double>(factor, 1), .step = size};
}

// How many inputs make each output, if they are simply averaged; or else 0.
int block_length(const Resampling& plan) {
  return is_plain(plan) && plan.from % plan.to == 0 ? plan.from / plan.to : 0;
}

// Whole rows are the cheaper to blend, so that comes first, unless it would make the image between
// the passes far larger than both the input and the result.
std::array<int, 2> pass_order(graph::Graph& graph, const Extent& from, const Extent& to) {
  const auto balloons = [](int width, int height, int new_width, int new_height) {
    return new_height > 2 * height && width > 2 * new_width;
  };
  const bool across_first =
      graph.decide(balloons, from.width, from.height, to.width, to.height) != 0;
  return across_first ? std::array{x_axis, y_axis} : std::array{y_axis, x_axis};
}

// As `linearize` gives for bytes. With no infinity or -0 among them, taps of weight 0 change no
// bit.
bool holds_table_entries(const graph::Stage& stage) {
  const auto is_ordinary = [](std::uint32_t bits) {
    const auto entry = std::bit_cast<float>(bits);
    return bits == 0 || (entry > 0x1p-40 && entry < 0x1p40);
  };
  return std::ranges::all_of(stage.channels, [&](const ir::Channel& channel) {
    if (stage.body.results.empty()) return false;
    const ir::Node& result = stage.body[stage.body.results[channel.index]];
    if (result.op != ir::Op::table) return false;
    const ir::Table& table = *stage.body.tables[result.immediate];
    return table.slot < 0 && std::ranges::all_of(table.bits, is_ordinary);
  });
}

// A pass between lengths that happen to be equal changes no bit, so that needs no guard.
Blend resize_recipe(graph::Graph& graph, const Stretches& axes, const Picture& input) {
  Blend recipe{.name = "resize", .is_a_plain_mean = true};
  const bool is_finite = !is_float(input.layout.format.type) ||
                         (!has_straight_alpha(input) && holds_table_entries(graph[input.stage()]));
  Extent size = graph.extent_of(input);
  for (const int axis :
       pass_order(graph, size, {outputs_of(axes[x_axis]), outputs_of(axes[y_axis])})) {
    Stretch stretch = axes[axis];
    if (stretch.from == stretch.to) continue;
    const auto derived = [&](auto property) {
      return graph.derive([=, resampling = stretch.resampling](
                              int from, int to) { return property(resampling(from, to)); },
                          stretch.from, stretch.to);
    };
    const std::string name = axis == y_axis ? "resize.down" : "resize.across";
    size[axis] = outputs_of(stretch);
    if (const int factor =
            stretch.example().method == Method::area ? graph.fix(derived(block_length)) : 0;
        factor > 0) {
      recipe.passes.push_back(window_pass(name, size, block_of(axis, factor)));
      recipe.divisor *= factor;
      continue;
    }
    Samples samples = is_finite ? Samples::finite : Samples::floats;
    if (blends_bytes(input) && axis == y_axis && recipe.passes.empty() &&
        graph.fix(derived([](const Resampling& plan) { return plan.taps <= most_whole_taps; })) !=
            0) {
      samples = Samples::bytes;
      recipe.whole_total = derived(whole_total);
      stretch.resampling = [resampling = stretch.resampling](int from, int to) {
        Resampling plan = resampling(from, to);
        plan.total = whole_total(plan);
        return plan;
      };
    }
    recipe.passes.push_back(resampling_pass(graph, name, axis, size, stretch, samples));
    recipe.lifts_halves = true;
  }
  recipe.total = recipe.divisor;
  if (!recipe.lifts_halves) recipe.whole_magnitude = recipe.total;
  return recipe;
}

bool is_same_size(int width, int height, int new_width, int new_height) {
  return width == new_width && height == new_height;
}

Picture resampled_to(graph::Graph& graph, const Picture& input, const Extent& to,
                     const Resampling& kind, Like like) {
  check_layout({to.width.whole(), to.height.whole()},
               "the result of resize");  // Before its weights are computed.
  const Extent from = graph.extent_of(input);

  if (to == from) return input;
  // Weighing floats by their alpha would round them. And where an image by itself has come at the
  // very size, a copy is faster; but that is not worth compiling for if another size came first.
  const bool tells_apart =
      (input.layout.frames == 1 && from.example() == to.example()) ||
      (has_straight_alpha(input) && (is_float(input.layout.format.type) || kind.is_pillows != 0));
  if (tells_apart &&
      graph.decide(is_same_size, from.width, from.height, to.width, to.height) != 0) {
    StageBuilder same(graph, "resize", to);
    return {input.layout, {same.finish(same.pixel(input.stage()))}};
  }
  const auto filter = [&](const Picture& picture, yuv::Plane plane) {
    const yuv::Grid grid = plane == yuv::Plane::luma ? yuv::Grid{} : yuv::chroma_grid(input.layout);
    const Stretches axes = stretches(from, to, grid, kind);
    if (kind.is_pillows != 0 && kind.method != Method::nearest)
      return resized_as_pillow(graph, picture, axes, like == Like::pillow12);
    return resampled_along(graph, picture, axes);
  };
  const auto planes = [&](const Picture& picture) {
    if (!picture.layout.format.is_yuv()) return filter(picture, yuv::Plane::luma);
    return yuv::map_planes(graph, picture, yuv::Domain::codes, filter);
  };
  const bool is_progressive = input.layout.tags.field_order == FieldOrder::progressive;
  return is_progressive || graph.decide(std::equal_to{}, from.height, to.height) != 0
             ? planes(input)
             : video::by_field(graph, input, planes);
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

Extent wanted_extent(graph::Graph& graph, const Extent& from, const Arguments& arguments) {
  const auto given = [&](std::string_view name, double typical) {
    return arguments.has(name) ? graph.with_example(number_of(arguments[name]), typical) : Number{};
  };
  const Extent sides{given("width", from.width.value), given("height", from.height.value)};
  const Number shorter = given("short", std::min(from.width.value, from.height.value));
  const auto compute = [longest = arguments.has("max_size") ? arguments.number("max_size") : 0](
                           auto numbers, auto found) {
    const Size size =
        resized_size({static_cast<int>(numbers[0]), static_cast<int>(numbers[1])},
                     {numbers[2], numbers[3], numbers[4], numbers[5], longest}, max_extent);
    std::ranges::copy(std::array{size.width, size.height}, found.begin());
  };
  const std::vector found = graph.add_derived(
      {from.width, from.height, sides.width, sides.height, shorter, given("scale", 1)}, 2, compute);
  const auto side = [&](int axis) {
    return sides[axis].is_constant() && sides[axis].value > 0 ? sides[axis] : found[axis];
  };
  return {side(x_axis), side(y_axis)};
}

Picture resize(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const bool may_stretch = input.layout.tags.stretches_pixels;
  const Extent from = may_stretch ? graph.extent_of(input) : shown_extent(graph, input);
  const Extent size = wanted_extent(graph, from, arguments);
  Picture result = resized(graph, input, size, arguments);
  if (!may_stretch) return with_square_pixels(result);
  // A side that was worked out means to keep the shape, whatever had to be rounded.
  const auto is_written = [&](const char* side) {
    return arguments.has(side) && arguments[side].number > 0;
  };
  if (is_written("width") && is_written("height") && !from.width.follows_names &&
      !from.height.follows_names) {
    graph.pin(input.stage());
    result.layout.tags.pixel_aspect = stretched_aspect(input.layout, size.example());
  }
  return result;
}

// Many data sets have the frame's size already, and such an image can be padded where it lies.
Picture resized_if_needed(graph::Graph& graph, const Picture& input, const Extent& to,
                          const Arguments& arguments) {
  Picture result = resized(graph, input, to, arguments);
  const Extent from = graph.extent_of(input);
  if (!from.varies() || graph[input.stage()].is_computed() || input.layout.format.is_yuv())
    return result;
  const Number fits = graph.derive(is_same_size, from.width, from.height, to.width, to.height);
  return chosen_among(graph, fits, input, {result, input});
}

Picture letterbox(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Size frame{arguments.integer("width"), arguments.integer("height")};
  const auto compute = [frame](auto sides, auto found) {
    const auto [width, height] =
        fitted({static_cast<int>(sides[0]), static_cast<int>(sides[1])}, frame);
    std::ranges::copy(
        std::array{width, height, (frame.width - width) / 2, (frame.height - height) / 2},
        found.begin());
  };
  const Extent from = shown_extent(graph, input);
  const std::vector inner = graph.add_derived({from.width, from.height}, 4, compute);
  const Picture shown =
      with_square_pixels(resized_if_needed(graph, input, {inner[0], inner[1]}, arguments));
  if (shown.layout.format.is_yuv())
    return yuv::framed(context, shown, inner[2].whole(), inner[3].whole(), frame, arguments);
  return padded(graph, shown, inner[2], inner[3],
                {Number{1.0 * frame.width}, Number{1.0 * frame.height}}, arguments);
}

void check_size_is_given_once(const Arguments& arguments) {
  const bool sides = arguments.has("width") || arguments.has("height");
  const int ways = int{sides} + int{arguments.has("short")} + int{arguments.has("scale")};
  if (ways != 1) {
    arguments.reject(arguments.has("scale") ? "scale" : "short",
                     "give the size in exactly one way, as in resize(640, 360), resize(short=256) "
                     "or resize(scale=0.5)");
  }
  if (arguments.has("max_size") && !arguments.has("short"))
    arguments.reject("max_size",
                     "it bounds the longer side of resize(short=...), so give that too");
  if (arguments.text("like") != "gaso" && !arguments.boolean("antialias"))
    arguments.reject("antialias", "Pillow always widens its kernel when it shrinks");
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
          .sets_size = true,
          .check = check_side};
}

}  // namespace

Picture resized(graph::Graph& graph, const Picture& input, const Extent& to,
                const Arguments& arguments) {
  const Like like = arguments.has("like") ? arguments.choice<Like>("like") : Like::gaso;
  const bool is_pillows = like != Like::gaso;
  if (const Format& format = input.layout.format;
      is_pillows && (format.type != SampleType::u8 || format.is_yuv()))
    arguments.reject(
        "like",
        fmt::format(
            "Pillow's bytes are those of 8-bit gray or RGB, and this is {}; convert it first",
            format.name()));
  const Picture result = resampled_to(
      graph, input, to,
      {.method = arguments.has("method") ? arguments.choice<Method>("method") : Method::bicubic,
       .antialias = !arguments.has("antialias") || arguments.boolean("antialias"),
       .is_pillows = is_pillows},
      like);
  const auto way_back = [](auto sides) {
    const double across = sides[0] / sides[2], down = sides[1] / sides[3];
    return graph::Homography{across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1};
  };
  const Extent from = graph.extent_of(input);
  if (result.stage() != input.stage())
    graph.record_move(input.stage(), result.stage(),
                      {{from.width, from.height, to.width, to.height}, way_back},
                      ir::Border::clamp);
  return result;
}

Picture with_square_pixels(Picture picture) {
  if (!has_square_pixels(picture.layout.tags)) picture.layout.tags.pixel_aspect = {1, 1};
  return picture;
}

Extent shown_extent(graph::Graph& graph, const Picture& picture) {
  Extent extent = graph.extent_of(picture);
  if (has_square_pixels(picture.layout.tags)) return extent;
  const auto shown = [tags = picture.layout.tags](int width) {
    return shown_size({.width = width, .tags = tags}).width;
  };
  return {graph.derive(shown, extent.width), extent.height};
}

Picture resampled_along(graph::Graph& graph, const Picture& input, const Stretches& axes) {
  return axes[x_axis].example().method == Method::nearest
             ? pick_nearest(graph, input, axes)
             : blend(graph, input, resize_recipe(graph, axes, input));
}

Parameter method_parameter() {
  return {.name = "method",
          .kind = Kind::choice,
          .help = "How samples are interpolated.",
          .fallback = "bicubic",
          .choices = {"nearest", "bilinear", "bicubic", "lanczos", "area"}};
}

std::vector<Filter> resize_filters() {
  const Parameter method = method_parameter();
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
                       .variable = true,
                       .sets_size = true},
                      {.name = "scale",
                       .help = "A factor for both sides, in place of width and height.",
                       .otherwise = "none",
                       .variable = true,
                       .sets_size = true,
                       .check = check_scale},
                      {.name = "max_size",
                       .kind = Kind::integer,
                       .help = "With short, the most that the longer side may be.",
                       .otherwise = "none",
                       .low = 1,
                       .high = max_extent},
                      like_parameter("pillow gives Pillow's very bytes for 8-bit images, and "
                                     "pillow12 those of its version 12.")},
       .example = "resize(1280, -2, method=lanczos)",
       .apply = resize,
       .check = check_size_is_given_once,
       .takes_yuv = true,
       .moves_pixels = true},
      {.name = "letterbox",
       .summary =
           "Resizes the image to fit a frame without changing its shape, and fills the rest.",
       .parameters = {pixels("width", 1, "The frame's width."),
                      pixels("height", 1, "The frame's height."), fill_parameter(), method},
       .example = "letterbox(640, 640, fill=0.447)",
       .apply = letterbox,
       .takes_yuv = true,
       .moves_pixels = true},
  };
}

}  // namespace gaso::filters

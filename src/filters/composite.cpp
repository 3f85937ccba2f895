// Filters that lay another image over their input.
#include "filters/composite.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "colour/space.hpp"
#include "filters/call_numbers.hpp"
#include "filters/fill.hpp"
#include "filters/light.hpp"
#include "filters/names.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resize.hpp"
#include "filters/resized_size.hpp"
#include "filters/yuv/composite.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;
using ir::Values;

enum class Mode : std::uint8_t { normal, add, multiply, screen, difference };

// What lies over one pixel.
struct Layer {
  Values levels;  // For the first channels of the pixel below. Any channel after them is alpha.
  Value opacity;
};

bool has_independent_alpha(const Picture& picture) {
  return picture.layout.format.has_alpha() && !has_straight_alpha(picture);
}

Layer layer_of(const Values& pixel, const Picture& other, const Picture& input,
               const Arguments& arguments) {
  const Format& below = input.layout.format;
  const Channels channels =
      is_gray(below) ? Channels::graya : (is_bgr(below) ? Channels::bgra : Channels::rgba);
  Layer layer{converted(pixel, other.layout.format, {channels, SampleType::f32}),
              clamp(number_value(*pixel.front().builder, arguments["opacity"]), 0, 1)};
  if (has_independent_alpha(other) && has_independent_alpha(input)) return layer;
  layer.opacity = layer.opacity * layer.levels.back();
  layer.levels.pop_back();
  return layer;
}

// `under` and the result are on the samples' scale, and `over` is a level.
Value mixed(Mode mode, Value under, Value over, double top) {
  switch (mode) {
    case Mode::normal:
      return over * top;
    case Mode::add:
      return fma(over, top, under);
    case Mode::multiply:
      return under * over;
    case Mode::screen:
      return fma(top - under, over, under);
    case Mode::difference:
      return abs(fma(over, -top, under));
  }
  broken_invariant("a blend has no mode");
}

Value lerp(Value from, Value to, Value share) { return fma(to, share, from * (1 - share)); }

// Source over. The mode applies as far as the pixel below is opaque.
Values composited(Values pixel, const Layer& layer, Mode mode, SampleType type) {
  const double top = full_scale(type);
  const bool has_alpha = pixel.size() > layer.levels.size();
  const Values before = pixel;
  const Value backdrop = graph::to_level(pixel.back(), type);
  Value share = layer.opacity;
  if (has_alpha) {
    const Value alpha = fma(backdrop, 1 - layer.opacity, layer.opacity);
    share = layer.opacity / alpha;
    pixel.back() = nearest_sample(alpha * top, type);
  }
  for (std::size_t c = 0; c < layer.levels.size(); ++c) {
    const Value under = to_float(pixel[c]);
    Value over = mixed(mode, under, layer.levels[c], top);
    if (has_alpha && mode != Mode::normal) over = lerp(layer.levels[c] * top, over, backdrop);
    pixel[c] = nearest_sample(lerp(under, over, share), type);
  }
  // Where nothing lies over a pixel, the arithmetic could make NaN of infinities or of 0 / 0.
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    pixel[c] = select(equal(layer.opacity, 0), before[c], pixel[c]);
  }
  return pixel;
}

Picture overlay(const Context& context, const Picture& input, const Arguments& arguments) {
  const Picture other = as_rgb(context, layer_picture(context, arguments, input));
  StageBuilder stage(context.graph, "overlay", context.graph.extent_of(input));
  const auto [left, top] = layer_corner(stage, arguments, other.stage(), input.stage());
  const auto blended = [&](const Values& over) {
    return composited(stage.pixel(input.stage()), layer_of(over, other, input, arguments),
                      Mode::normal, input.layout.format.type);
  };
  return {input.layout,
          {stage.finish(under_layer(stage, input.stage(), other.stage(), stage.x() - left,
                                    stage.y() - top, blended))}};
}

Picture blend_with(const Context& context, const Picture& input, const Arguments& arguments) {
  const Picture other = as_rgb(context, layer_picture(context, arguments, input));
  check_same_size(context.graph, arguments, other, input);
  StageBuilder stage(context.graph, "blend", context.graph.extent_of(input));
  const Layer layer = layer_of(stage.pixel(other.stage()), other, input, arguments);
  const Values pixel = composited(stage.pixel(input.stage()), layer, arguments.choice<Mode>("mode"),
                                  input.layout.format.type);
  return {input.layout, {stage.finish(pixel)}};
}

Picture flatten(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  const Literal& colour = arguments["color"];
  Format opaque = format;
  opaque.channels = is_gray(format)  ? Channels::gray
                    : is_bgr(format) ? Channels::bgr
                                     : Channels::rgb;
  check_channel_count(arguments, "color", opaque);
  if (!format.has_alpha() && !colour.is_variable()) return input;
  const auto flattened = [&](Values pixel) {
    ir::Builder& builder = *pixel[0].builder;
    const Value alpha = format.has_alpha() ? clamp(graph::to_level(pixel.back(), format.type), 0, 1)
                                           : builder.real(1);
    const int count = opaque.channel_count();
    pixel.resize(count);
    for (int c = 0; c < count; ++c) {
      const Value below = number_value(builder, colour, c, count) * full_scale(format.type);
      // What is hidden may be NaN or infinite.
      const Value shown = select(equal(alpha, 0), below, lerp(below, to_float(pixel[c]), alpha));
      pixel[c] = nearest_sample(shown, format.type);
    }
    return pixel;
  };
  return {in_format(input.layout, opaque),
          {map_pixels(context.graph, "flatten", input.stage(), flattened)}};
}

// Floats that no tag describes may be linear light, a mask or any other numbers.
bool are_bare_numbers(const Layout& layout) {
  return is_float(layout.format.type) && colour::says_the_same_of_colours(layout.tags, {}) &&
         layout.tags.matrix == Matrix::unspecified;
}

Parameter offset(std::string_view name, std::string_view help) {
  Parameter parameter = pixels(name, -max_extent, help);
  parameter.fallback = "0";
  parameter.variable = true;
  return parameter;
}

Parameter opacity(std::string_view fallback) {
  return {.name = "opacity",
          .help = "What the other image's alpha is multiplied by.",
          .fallback = fallback,
          .low = 0,
          .high = 1,
          .variable = true};
}

Picture in_colours_below(const Context& context, const Picture& other, const Picture& below) {
  const Tags& model = below.layout.tags;
  const bool is_linear = other.layout.tags.transfer == Transfer::linear;
  if (are_bare_numbers(other.layout) || (are_bare_numbers(below.layout) && is_linear) ||
      colour::look_alike(other.layout.tags, model)) {
    return other;
  }
  return in_colours_of(context.graph, as_rgb(context, other), model, SampleType::f32);
}

Value offset_value(ir::Builder& builder, const Literal& offset) {
  if (!offset.is_variable()) return builder.constant(ir::Type::i32, offset.number);
  return clamp(builder.uniform({.variable = offset.text}), -max_extent, max_extent);
}

void check_share(const Literal& scale) {
  if (scale.number <= 0) fail<UsageError>("the scale must be above 0; 0.2 is a fifth of the width");
}

}  // namespace

Picture layer_picture(const Context& context, const Arguments& arguments, const Picture& below) {
  const Picture other = other_in_any_format(context, arguments["other"]);
  if (!arguments.has("scale")) return in_colours_below(context, other, below);
  graph::Graph& graph = context.graph;
  if (below.layout.format.is_yuv()) graph.pin(below.stage());
  const auto compute = [share = arguments.number("scale")](auto sides, auto found) {
    const Size size = resized_size({static_cast<int>(sides[0]), static_cast<int>(sides[1])},
                                   {std::max(std::round(share * sides[2]), 1.0), -1}, max_extent);
    std::ranges::copy(std::array{size.width, size.height}, found.begin());
  };
  const graph::Extent own = graph.extent_of(other);
  const std::vector size =
      graph.add_derived({own.width, own.height, graph.extent_of(below).width}, 2, compute);
  const Picture scaled = resized(graph, as_rgb(context, other), {size[0], size[1]}, arguments);
  return in_colours_below(context, scaled, below);
}

std::array<Value, 2> layer_corner(StageBuilder& stage, const Arguments& arguments,
                                  graph::StageId layer, graph::StageId below) {
  const int anchor = arguments.choice<int>("anchor");
  const auto along = [&](int axis, int place, const Literal& given) {
    const Value offset = offset_value(stage, given);
    if (place == 0) return offset;
    graph::Graph& graph = stage.graph();
    const auto share = [place](int all, int own) { return floor_div((all - own) * place, 2); };
    const graph::Number start =
        graph.derive(share, graph[below].extent[axis], graph[layer].extent[axis]);
    const Value base = graph::value_of(stage, start, ir::Type::i32, {-max_extent, max_extent});
    return place == 1 ? base + offset : base - offset;
  };
  const Value left = along(0, anchor % 3, arguments["x"]);
  return {left, along(1, anchor / 3, arguments["y"])};
}

void check_same_size(graph::Graph& graph, const Arguments& arguments, const Picture& other,
                     const Picture& input) {
  const auto complaint = [](auto sides) {
    if (sides[0] == sides[2] && sides[1] == sides[3]) return std::string();
    return fmt::format(
        "this image is {0}x{1}, but the input is {2}x{3}; put resize({0}, {1}) before it, or use "
        "overlay",
        sides[0], sides[1], sides[2], sides[3]);
  };
  const graph::Extent& theirs = graph.extent_of(other);
  const graph::Extent& ours = graph.extent_of(input);
  check_at_call(graph, arguments, "other", {theirs.width, theirs.height, ours.width, ours.height},
                complaint);
}

std::vector<Filter> composite_filters() {
  return {
      {.name = "overlay",
       .summary = "Lays another image over a part of this one.",
       .parameters = {{.name = "other", .kind = Kind::image, .help = "The image on top."},
                      offset("x", "How far it lies inwards from the anchor, or else to the right."),
                      offset("y", "How far it lies inwards from the anchor, or else down."),
                      opacity("1"),
                      {.name = "anchor",
                       .kind = Kind::choice,
                       .help = "The corner or side at which the two images meet.",
                       .fallback = "top_left",
                       .choices = {"top_left", "top", "top_right", "left", "center", "right",
                                   "bottom_left", "bottom", "bottom_right"}},
                      {.name = "scale",
                       .help = "The other image's width, as a share of this one's.",
                       .otherwise = "its own size",
                       .high = 100,
                       .check = check_share}},
       .example = "overlay(\"logo.png\", 20, 20, opacity=0.8, anchor=bottom_right, scale=0.2)",
       .apply = overlay,
       .on_yuv = yuv::composite,
       .reads_colour_tags = true},
      {.name = "blend",
       .summary = "Mixes in another image of the same size.",
       .parameters = {{.name = "other", .kind = Kind::image, .help = "The image on top."},
                      opacity("0.5"),
                      {.name = "mode",
                       .kind = Kind::choice,
                       .help = "How the two colours combine.",
                       .fallback = "normal",
                       .choices = {"normal", "add", "multiply", "screen", "difference"}}},
       .example = "blend(\"paper.jpg\", 1, multiply)",
       .apply = blend_with,
       .on_yuv = yuv::composite,
       .reads_colour_tags = true},
      {.name = "flatten",
       .summary = "Lays the image over a colour, and drops alpha.",
       .parameters = {{.name = "color",
                       .kind = Kind::numbers,
                       .help = "One level for all channels, or one for each but alpha.",
                       .fallback = "1",
                       .variable = true}},
       .example = "flatten(0.5)",
       .apply = flatten,
       .on_yuv = yuv::unchanged},
  };
}

}  // namespace gaso::filters

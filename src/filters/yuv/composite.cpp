#include "filters/yuv/composite.hpp"

#include "base/arithmetic.hpp"
#include "filters/composite.hpp"
#include "filters/fill.hpp"
#include "filters/names.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/yuv/convert.hpp"
#include "graph/levels.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

// The other image as float YUV with the input's matrix. Only YUV is subsampled, as the input is.
Picture like_input(const Call& call, const Picture& other) {
  graph::Graph& graph = call.context.graph;
  Layout layout = other.layout;
  layout.format = {Channels::yuv444, SampleType::f32, Packing::planar};
  layout.tags = call.input.layout.tags;
  layout.tags.field_order = other.layout.tags.field_order;
  if (!other.layout.format.is_yuv()) return from_rgb(graph, other, layout, {}, Chroma::bilinear);
  layout.format.channels = call.input.layout.format.channels;
  return recoded(graph, other, layout, Chroma::bilinear);
}

// For each pixel of the other image, the plane's levels times alpha, and then alpha.
StageId layer_of(const Call& call, const Picture& other, const Picture& converted, Plane plane) {
  graph::Graph& graph = call.context.graph;
  const Format& format = other.layout.format;
  const Grid grid = plane == Plane::luma ? Grid{} : chroma_grid(converted.layout);
  const StageId levels = plane_of(graph, converted, plane, Domain::levels).stage();
  StageBuilder stage(graph, "layer", size_of(other));
  Values pixel =
      resampled(graph, stage, other.layout.height, levels, grid, {}, Chroma::nearest).values;
  const Value alpha = format.has_alpha()
                          ? graph::to_level(stage.pixel(other.stage()).back(), format.type)
                          : stage.real(1);
  for (Value& level : pixel) level = level * alpha;
  pixel.push_back(alpha);
  const StageId layer = stage.finish(pixel);
  if (plane == Plane::luma || format.is_yuv()) return layer;
  // Pixels are averaged in blocks, so that no colour leaks past the layer's edge. Moving them first
  // puts the mean on the siting.
  const auto shift = [](Spacing axis) { return Spacing{1, axis.origin + 1 - axis.step}; };
  return regridded(graph, layer, {}, {shift(call.grid().across), shift(call.grid().down)},
                   size_of(other));
}

// A patch starts at multiples of these, so that its chroma and its fields lie as the image's do.
constexpr Size patch_step{2, 4};

// Where the layer lies in the image, or else where the patch around it does.
Value corner_of(const Call& call, StageBuilder& stage, StageId layer, int axis, bool of_patch) {
  const Value corner = layer_corner(stage, call.arguments, layer, call.input.stage())[axis];
  const int step = patch_step[axis];
  return of_patch ? floor_div(corner, step) * step : corner;
}

// The part of the image around the layer, with nothing but the layer in it.
StageId patch_around(const Call& call, StageId layer) {
  const Size size = call.context.graph[layer].size;
  StageBuilder stage(call.context.graph, "layer.placed",
                     {round_up(size.width + patch_step.width - 1, patch_step.width),
                      round_up(size.height + patch_step.height - 1, patch_step.height)});
  const auto in_layer = [&](int axis, Value at) {
    const Value last = stage.extent_of(call.input.stage(), axis) - 1;
    return min(at + corner_of(call, stage, layer, axis, true), last) -
           corner_of(call, stage, layer, axis, false);
  };
  const Value x = in_layer(0, stage.x());
  return stage.finish(stage.pixel(layer, x, in_layer(1, stage.y()), ir::Border::zero));
}

StageId covered(const Call& call, StageId layer, Plane plane) {
  graph::Graph& graph = call.context.graph;
  const Layout& layout = call.input.layout;
  const StageId below = call.input.stages[static_cast<std::size_t>(plane)];
  const Grid grid = plane == Plane::luma ? Grid{} : centred(call.grid());
  const bool is_placed = call.arguments.has("x");
  StageId patch = is_placed ? patch_around(call, layer) : layer;
  const Size size = graph[patch].size;
  patch =
      regridded(graph, patch, {}, grid,
                {ceil_div(size.width, grid.across.step), ceil_div(size.height, grid.down.step)});

  StageBuilder stage(graph, std::string(call.filter.name), graph[below].size);
  const auto corner = [&](int axis, int step) {
    return is_placed ? floor_div(corner_of(call, stage, layer, axis, true), step)
                     : stage.integer(0);
  };
  const Value x = stage.x() - corner(0, grid.across.step);
  const Value y = stage.y() - corner(1, grid.down.step);
  const Value opacity = clamp(number_value(stage, call.arguments["opacity"]), 0, 1);
  const auto blended = [&](const Values& over) {
    const Value share = over.back() * opacity;
    const Coding coding = coding_of(layout, plane);
    Values pixel = stage.pixel(below);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      const Value added = fma(over[c], opacity * coding.span, share * coding.zero);
      const Value mixed =
          sample_for(fma(to_float(pixel[c]), 1 - share, added), 1, 0, layout.format);
      pixel[c] = select(equal(share, 0), pixel[c], mixed);
    }
    return pixel;
  };
  return stage.finish(is_placed ? under_layer(stage, below, patch, x, y, blended)
                                : blended(stage.pixel(patch)));
}

}  // namespace

Picture composite(const Call& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.has("mode") && arguments.text("mode") != "normal") return call.through_rgb();
  const Picture other = layer_picture(call.context, arguments, call.input);
  if (!arguments.has("x")) check_same_size(call.context.graph, arguments, other, call.input);
  const Picture converted = like_input(call, other);
  Picture result = call.input;
  for (const Plane plane : {Plane::luma, Plane::chroma}) {
    result.stages[static_cast<std::size_t>(plane)] =
        covered(call, layer_of(call, other, converted, plane), plane);
  }
  return result;
}

}  // namespace gaso::filters::yuv

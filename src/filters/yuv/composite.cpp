#include "filters/yuv/composite.hpp"

#include "filters/composite.hpp"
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

StageId placed(const Call& call, StageId layer) {
  if (!call.arguments.has("x")) return layer;
  StageBuilder stage(call.context.graph, "layer.placed", size_of(call.input));
  const auto [left, top] = layer_corner(stage, call.arguments, layer, call.input.stage());
  const Value x = stage.x() - left;
  const Value y = stage.y() - top;
  return stage.finish(stage.pixel(layer, x, y, ir::Border::zero));
}

StageId covered(const Call& call, StageId layer, Plane plane) {
  graph::Graph& graph = call.context.graph;
  const Layout& layout = call.input.layout;
  const StageId below = call.input.stages[static_cast<std::size_t>(plane)];
  const Size size = graph[below].size;
  StageBuilder stage(graph, std::string(call.filter.name), size);
  const Grid grid = plane == Plane::luma ? Grid{} : centred(call.grid());
  const Sums over = resampled(graph, stage, size.height, layer, {}, grid, Chroma::bilinear);
  const Value opacity =
      clamp(number_value(stage, call.arguments["opacity"]), 0, 1) * (1.0 / over.gain);
  const Value share = over.values.back() * opacity;
  const Coding coding = coding_of(layout, plane);
  Values pixel = stage.pixel(below);
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    const Value added = fma(over.values[c], opacity * coding.span, share * coding.zero);
    const Value mixed = sample_for(fma(to_float(pixel[c]), 1 - share, added), 1, 0, layout.format);
    pixel[c] = select(equal(share, 0), pixel[c], mixed);
  }
  return stage.finish(pixel);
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
        covered(call, placed(call, layer_of(call, other, converted, plane)), plane);
  }
  return result;
}

}  // namespace gaso::filters::yuv

// Replaces samples by a wide blur where they are close to it, and dithers what that restores.
#include "base/arithmetic.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/video/planes.hpp"
#include "filters/window.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;

// The blur is so wide that one sample of it in each square of this side is enough.
constexpr int noise_cell = 4;

StageId cell_sums(graph::Graph& graph, const Picture& picture) {
  const Size size = size_of(picture);
  StageBuilder stage(graph, "deband.cells",
                     {ceil_div(size.width, noise_cell), ceil_div(size.height, noise_cell)});
  const Window square{.size = {noise_cell, noise_cell},
                      .weights = std::vector<double>(std::size_t{noise_cell} * noise_cell, 1),
                      .step = {noise_cell, noise_cell},
                      .border = Border::clamp};
  return stage.finish(video::to_floats(weighted_sum(stage, picture.stage(), square)));
}

// A triangle, which also divides by the cell's side.
StageId blurred(graph::Graph& graph, StageId from, int radius, bool across) {
  const int reach = ceil_div(radius, noise_cell);
  std::vector<double> weights;
  for (int tap = 1 - reach; tap < reach; ++tap) {
    weights.push_back(static_cast<double>(reach - std::abs(tap)) / (reach * reach * noise_cell));
  }
  const int taps = static_cast<int>(weights.size());
  StageBuilder stage(graph, across ? "deband.across" : "deband.down", graph[from].size);
  const Window line =
      centred_window(across ? Size{taps, 1} : Size{1, taps}, weights, Border::clamp);
  return stage.finish(weighted_sum(stage, from, line));
}

// Linear interpolation between the centres of cells, along one axis.
StageId enlarged(graph::Graph& graph, StageId from, Size size, bool across) {
  StageBuilder stage(graph, across ? "deband.wide" : "deband.smooth", size);
  constexpr int half = noise_cell / 2;
  const Value place = (across ? stage.x() : stage.y()) + half;
  const Value second = floor_div(place, noise_cell);
  const Value share = (to_float(floor_mod(place, noise_cell)) + 0.5) * (1.0 / noise_cell);
  const auto at = [&](Value index) {
    return stage.pixel(from, across ? index : stage.x(), across ? stage.y() : index, Border::clamp);
  };
  Values pixel = at(second - 1);
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    pixel[c] = fma(at(second)[c] - pixel[c], share, pixel[c]);
  }
  return stage.finish(pixel);
}

// Evenly spread between -½ and ½, short of both, so that a whole number rounds to itself. The steps
// are 2¹⁶ over the plastic number and over its square, which keeps like values apart.
Value dither_at(StageBuilder& stage) {
  const Value phase = (stage.x() * 49471 + stage.y() * 37345) & 0xFFFF;
  return fma(to_float(phase), 0.96 / 0xFFFF, -0.48);
}

StageId deband_plane(graph::Graph& graph, const video::Plane& plane, Size radius,
                     const Literal& threshold) {
  const Size size = size_of(plane.picture);
  StageId smooth = cell_sums(graph, plane.picture);
  smooth = blurred(graph, blurred(graph, smooth, radius.width, true), radius.height, false);
  smooth = enlarged(graph, smooth, {size.width, graph[smooth].size.height}, true);
  smooth = enlarged(graph, smooth, size, false);

  StageBuilder stage(graph, "deband", size);
  const Value slope = -2 / max(number_value(stage, threshold) * plane.span, 1e-20);
  Values pixel = stage.pixel(plane.picture.stage());
  for (std::size_t c = 0; c < plane.colours; ++c) {
    const Value sample = to_float(pixel[c]);
    const Value change = stage.pixel(smooth)[c] - sample;
    const Value share = min(fma(abs(change), slope, 2), 1);
    Value result = select(fma(abs(change), slope, 2) > 0, fma(change, share, sample), sample);
    if (!is_float(plane.type())) result = result + dither_at(stage);
    pixel[c] = graph::quantize(result, plane.type());
  }
  return stage.finish(pixel);
}

Picture deband(const Context& context, const Picture& input, const Arguments& arguments) {
  const int radius = arguments.integer("radius");
  return video::map_planes(context.graph, input, [&](const video::Plane& plane) {
    const Size size = size_of(plane.picture);
    const Size scaled{size.width < input.layout.width ? ceil_div(radius, 2) : radius,
                      size.height < input.layout.height ? ceil_div(radius, 2) : radius};
    return deband_plane(context.graph, plane, scaled, arguments["threshold"]);
  });
}

}  // namespace

std::vector<Filter> deband_filters() {
  return {
      {.name = "deband",
       .summary = "Smooths the steps in gentle gradients, and leaves edges and texture alone.",
       .parameters = {{.name = "threshold",
                       .help = "A sample that differs from the blur by this level is left alone.",
                       .fallback = "0.012",
                       .low = 0,
                       .high = 1,
                       .variable = true},
                      {.name = "radius",
                       .kind = Kind::integer,
                       .help = "How far the blur reaches, in pixels; about the width of a band.",
                       .fallback = "32",
                       .low = 4,
                       .high = 512}},
       .example = "deband",
       .apply = deband,
       .takes_yuv = true},
  };
}

}  // namespace gaso::filters

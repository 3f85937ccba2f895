#include "filters/yuv/routes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "filters/pictures.hpp"
#include "filters/yuv/convert.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;

bool is_set(const Call& call, std::string_view name) {
  return call.arguments.has(name) && (call.is_variable(name) || call.arguments.number(name) != 0);
}

double total_of(const Call& call, std::string_view name) {
  const std::vector<double> numbers = call.arguments.numbers(name);
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

// For filters that scale their own windows by Context::subsampling.
Picture weighted_sums(const Call& call, bool treats_levels_alike) {
  const Domain domain =
      treats_levels_alike && !call.has_zero_border() ? Domain::codes : Domain::levels;
  const auto filter = [&](const Picture& picture, Plane plane) {
    if (plane == Plane::luma) return call.on(picture);
    Context scaled = call.context;
    scaled.subsampling = {call.grid().across.step, call.grid().down.step};
    const Call on_chroma{call.filter, scaled, call.input, call.arguments};
    // An offset is a gray.
    if (is_set(call, "offset")) return on_chroma.on(picture, {{"offset", number(0)}});
    return on_chroma.on(picture);
  };
  const Rounding rounding =
      call.arguments.has("round") ? call.arguments.choice<Rounding>("round") : Rounding::nearest;
  return map_planes(call.context.graph, call.input, domain, filter, rounding);
}

// For filters whose windows are as wide as they are high. `halved` are the arguments for 4:2:0.
Picture square_window(const Call& call, Domain domain, const std::vector<Argument>& halved) {
  const Channels channels = call.input.layout.format.channels;
  const auto filter = [&](const Picture& picture, Plane plane) {
    if (plane == Plane::luma || channels == Channels::yuv444) return call.on(picture);
    return channels == Channels::yuv420 ? call.on(picture, halved) : call.on_repeated(picture);
  };
  return map_planes(call.context.graph, call.input, domain, filter);
}

Picture into_rgb(const Call& call, SampleType type) {
  return call.on(to_rgb(call.context.graph, call.input, {Channels::rgb, type}, Chroma::bilinear));
}

}  // namespace

Picture blur(const Call& call) { return weighted_sums(call, !is_set(call, "threshold")); }

Picture separable(const Call& call) {
  return weighted_sums(call, std::abs(total_of(call, "taps")) > 1e-6);
}

Picture convolve(const Call& call) {
  const bool keeps_level = total_of(call, "rows") == call.arguments.number("divisor");
  return weighted_sums(call, keeps_level && !is_set(call, "offset"));
}

Picture rank(const Call& call) {
  const int size = 2 * ceil_div(call.arguments.integer("size") / 2, 2) + 1;
  return square_window(call, call.has_zero_border() ? Domain::levels : Domain::codes,
                       {{"size", number(size)}});
}

Picture bilateral(const Call& call) {
  std::vector<Argument> halved{{"sigma_space", number(call.arguments.number("sigma_space") / 2)}};
  if (call.arguments.has("radius")) {
    halved.push_back({"radius", number(ceil_div(call.arguments.integer("radius"), 2))});
  }
  return square_window(call, Domain::levels, halved);
}

Picture measure(const Call& call) {
  graph::Graph& graph = call.context.graph;
  Layout model = call.input.layout;
  model.format = {model.format.channels, SampleType::f32, Packing::planar};
  model.tags.range = Range::full;
  const Picture luma = call.on(plane_of(graph, call.input, Plane::luma, Domain::levels));
  const Picture chroma = call.on(plane_of(graph, call.input, Plane::chroma, Domain::levels));
  return joined(graph, model, luma, chroma, Domain::levels);
}

Picture invert(const Call& call) {
  graph::Graph& graph = call.context.graph;
  Picture result = call.input;
  for (const Plane plane : {Plane::luma, Plane::chroma}) {
    const Coding coding = coding_of(result.layout, plane);
    const double sum = 2 * coding.zero + (plane == Plane::luma ? coding.span : 0);
    graph::StageId& stage = result.stages[static_cast<std::size_t>(plane)];
    stage = map_pixels(graph, "invert", stage, [&](ir::Values pixel) {
      for (ir::Value& sample : pixel) sample = sample_for(sample, -1, sum, result.layout.format);
      return pixel;
    });
  }
  return result;
}

Picture on_luma(const Call& call) {
  graph::Graph& graph = call.context.graph;
  const SampleType type =
      call.input.layout.format.type == SampleType::u8 ? SampleType::u8 : SampleType::f32;
  const auto cast = [&](Picture picture, SampleType to) {
    const Format from = std::exchange(picture.layout.format, {Channels::gray, to});
    picture.stages = {map_pixels(graph, "luma", picture.stage(), [&](const ir::Values& pixel) {
      return converted(pixel, from, picture.layout.format);
    })};
    return picture;
  };
  const Picture luma =
      call.on(cast(plane_of(graph, call.input, Plane::luma, Domain::levels), type));
  Picture neutral = plane_of(graph, call.input, Plane::chroma, Domain::levels);
  neutral.stages = {map_pixels(graph, "neutral", neutral.stage(), [](const ir::Values& pixel) {
    return ir::Values(pixel.size(), pixel[0].builder->real(0));
  })};
  return joined(graph, call.input.layout, cast(luma, SampleType::f32), neutral, Domain::levels);
}

Picture on_luma_keeping_chroma(const Call& call) {
  return {call.input.layout, {on_luma(call).stage(), call.input.stages.back()}};
}

Picture stay_in_rgb(const Call& call) { return into_rgb(call, SampleType::f32); }

Picture stay_in_rgb_of_its_floats(const Call& call) {
  const SampleType type = call.input.layout.format.type;
  return into_rgb(call, is_float(type) ? type : SampleType::f32);
}

Picture unchanged(const Call& call) { return call.input; }

Picture cuda_kernel(const Call& call) {
  graph::Graph& graph = call.context.graph;
  const Format& format = call.input.layout.format;
  Picture result = into_rgb(call, format.type);
  if (call.arguments.has("format")) return result;
  Layout layout = result.layout;
  layout.format = format;
  return from_rgb(graph, result, layout, call.grid(), Chroma::bilinear);
}

}  // namespace gaso::filters::yuv

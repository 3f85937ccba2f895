#include "filters/yuv/planes.hpp"

#include <algorithm>

#include "graph/levels.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;
using graph::StageId;
using ir::Value;
using ir::Values;

StageId map_samples(graph::Graph& graph, std::string name, StageId from,
                    const std::function<Value(Value)>& change) {
  return map_pixels(graph, std::move(name), from, [&](Values pixel) {
    std::ranges::transform(pixel, pixel.begin(), change);
    return pixel;
  });
}

StageId stored(graph::Graph& graph, const Layout& layout, StageId from, Plane plane, Domain domain,
               Rounding rounding) {
  const Format& format = layout.format;
  const std::string name = graph[from].name + (plane == Plane::luma ? ".y" : ".uv");
  if (domain == Domain::levels) {
    const Coding coding = coding_of(layout, plane);
    return map_samples(graph, name, from, [&](Value level) {
      return sample_for(level, coding.span, coding.zero, format, rounding);
    });
  }
  // Chroma may have been moved since the filter rounded it.
  if (format.type == SampleType::f16 && plane == Plane::chroma) {
    return map_samples(graph, name, from, ir::round_to_half);
  }
  if (format.depth == 0) return from;
  return map_samples(graph, name, from, [&](Value code) {
    return min(code, (1 << format.depth) - 1) * (1 << padding_bits(format));
  });
}

}  // namespace

Picture plane_of(graph::Graph& graph, const Picture& yuv, Plane plane, Domain domain) {
  const Format& format = yuv.layout.format;
  const bool luma = plane == Plane::luma;
  StageId stage = yuv.stages[luma ? 0 : 1];
  Layout layout = yuv.layout;
  layout.width = graph[stage].size.width;
  layout.height = graph[stage].size.height;
  layout.format = {luma ? Channels::gray : Channels::graya, format.type};
  layout.tags.alpha = Alpha::independent;
  if (domain == Domain::levels) {
    const Coding coding = coding_of(yuv.layout, plane);
    layout.format.type = SampleType::f32;
    stage = map_samples(graph, luma ? "levels.y" : "levels.uv", stage, [&](Value sample) {
      return (to_float(sample) - coding.zero) * (1 / coding.span);
    });
  } else if (padding_bits(format) > 0) {
    stage = map_samples(graph, luma ? "codes.y" : "codes.uv", stage,
                        [&](Value sample) { return sample >> padding_bits(format); });
  }
  return {layout, {stage}};
}

Picture joined(graph::Graph& graph, const Layout& model, const Picture& luma, const Picture& chroma,
               Domain domain, Rounding rounding) {
  Layout layout = luma.layout;
  layout.format = model.format;
  layout.tags.range = model.tags.range;
  const StageId y = stored(graph, layout, luma.stage(), Plane::luma, domain, rounding);
  const StageId uv = stored(graph, layout, chroma.stage(), Plane::chroma, domain, rounding);
  return {layout, {y, uv}};
}

Picture map_planes(graph::Graph& graph, const Picture& yuv, Domain domain,
                   const PlaneFilter& filter, Rounding rounding) {
  const Picture luma = filter(plane_of(graph, yuv, Plane::luma, domain), Plane::luma);
  const Picture chroma = filter(plane_of(graph, yuv, Plane::chroma, domain), Plane::chroma);
  return joined(graph, yuv.layout, luma, chroma, domain, rounding);
}

}  // namespace gaso::filters::yuv

// Rounding to fewer bits by a pattern, so that areas keep their mean.
#include <algorithm>

#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/yuv/coding.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

// Bayer's 16x16 matrix, as numbers between 0 and 1.
Value threshold_at(Value x, Value y) {
  // Bits 0 to 3 go to bits 6, 4, 2 and 0.
  const auto spread = [](Value v) {
    return ((v & 1) << 6) | ((v & 2) << 3) | (v & 4) | ((v >> 3) & 1);
  };
  // Spreading x and y apart lets a row, and a column, share its part.
  const Value rank = (spread(x) << 1) ^ (spread(y) * 3);
  return fma(to_float(rank), 1.0 / 256, 0.5 / 256);
}

// `sample * scale + offset` becomes a step from 0 to `last`, which is stored `spacing` apart.
struct Steps {
  double scale = 1;
  double offset = 0;
  int last = 0;
  double spacing = 1;
};

graph::StageId dithered(graph::Graph& graph, graph::StageId from, const Steps& steps, int top) {
  graph::StageBuilder stage(graph, "dither", graph[from].extent);
  const Value threshold = threshold_at(stage.x(), stage.y());
  Values pixel = stage.pixel(from);
  for (Value& sample : pixel) {
    const Value exact = clamp(fma(to_float(sample), steps.scale, steps.offset), 0, steps.last);
    const Value below = floor(exact);
    const Value step = select(exact - below > threshold, below + 1, below);
    sample = to_int(min(fma(step, steps.spacing, 0.5), top + 0.5));
  }
  return stage.finish(pixel);
}

// The least depth of a format like this one that holds `bits`.
int depth_for(const Format& format, int bits) {
  if (bits <= 8) return 8;
  if (format.packing == Packing::semiplanar) return bits <= 10 ? 10 : bits <= 12 ? 12 : 16;
  return bits <= 10 ? bits : bits + bits % 2;
}

Picture dither(const Context& context, const Picture& input, const Arguments& arguments) {
  const int bits = arguments.integer("bits");
  const int last = (1 << bits) - 1;
  Picture result = input;
  Format& format = result.layout.format;
  format.type = bits <= 8 ? SampleType::u8 : SampleType::u16;
  const int top = full_scale(format.type);
  if (!format.is_yuv()) {
    const double scale = 1.0 * last / full_scale(input.layout.format.type);
    result.stages = {
        dithered(context.graph, input.stage(), {scale, 0, last, 1.0 * top / last}, top)};
    return result;
  }
  const int depth = depth_for(format, bits);
  format.depth = depth % 8 == 0 ? 0 : depth;
  const int spacing = 1 << (depth - bits + yuv::padding_bits(format));
  for (const yuv::Plane plane : {yuv::Plane::luma, yuv::Plane::chroma}) {
    const yuv::Coding from = coding_of(input.layout, plane);
    const yuv::Coding to = coding_of(result.layout, plane);
    const double scale = to.span / from.span;
    const Steps steps{scale / spacing, (to.zero - from.zero * scale) / spacing, last,
                      1.0 * spacing};
    graph::StageId& stage = result.stages[static_cast<std::size_t>(plane)];
    stage = dithered(context.graph, stage, steps, last * spacing);
  }
  return result;
}

}  // namespace

std::vector<Filter> dither_filters() {
  return {
      {.name = "dither",
       .summary = "Rounds to a depth by an ordered pattern, so that areas keep their mean.",
       .parameters = {{.name = "bits",
                       .kind = Kind::integer,
                       .help = "The depth of the result, which is u8 up to 8 and else u16.",
                       .low = 1,
                       .high = 16}},
       .example = "dither(8)",
       .apply = dither,
       .takes_yuv = true},
  };
}

}  // namespace gaso::filters

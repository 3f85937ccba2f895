#include "filters/yuv/convert.hpp"

#include <algorithm>
#include <cmath>

#include "filters/pictures.hpp"
#include "filters/window.hpp"
#include "filters/yuv/coding.hpp"
#include "graph/levels.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

// The level of luma is `sample * scale + offset`.
struct Luma {
  Value sample;
  double scale = 0;
  double offset = 0;
};

Luma luma_at(StageBuilder& stage, const Picture& yuv) {
  const Coding coding = coding_of(yuv.layout, Plane::luma);
  const Value sample = to_float(stage.pixel(yuv.stages[0])[0]);
  // Rounded up, so that white reaches 1. Black is 0 exactly, since it is a power of two or is
  // subtracted first.
  auto scale = static_cast<float>(1 / coding.span);
  if (scale * coding.span < 1) scale = std::nextafter(scale, 2.0F);
  if (is_float(yuv.layout.format.type)) return {sample - coding.zero, scale, 0};
  return {sample, scale, -coding.zero * scale};
}

// The levels of U and V are `u * scale` and `v * scale`.
struct Difference {
  Value u;
  Value v;
  double scale = 0;
};

Difference chroma_at(graph::Graph& graph, StageBuilder& stage, int rows, const Picture& yuv,
                     const Grid& places, Chroma method) {
  const Coding coding = coding_of(yuv.layout, Plane::chroma);
  const Sums sums =
      resampled(graph, stage, rows, yuv.stages[1], chroma_grid(yuv.layout), places, method);
  return {to_float(sums.values[0]) - coding.zero * sums.gain,
          to_float(sums.values[1]) - coding.zero * sums.gain, 1 / (coding.span * sums.gain)};
}

Values rgb_levels(graph::Graph& graph, StageBuilder& stage, const Picture& yuv, Chroma method) {
  const auto [u, v, scale] = chroma_at(graph, stage, yuv.layout.height, yuv, {}, method);
  const Rows rows = yuv_to_rgb(yuv.layout.tags.matrix);
  // Luma comes last, so that pixels which share their chroma share the rest of the work.
  const Luma luma = luma_at(stage, yuv);
  Values levels{fma(v, rows[0][2] * scale, luma.offset),
                fma(u, rows[1][1] * scale, fma(v, rows[1][2] * scale, luma.offset)),
                fma(u, rows[2][1] * scale, luma.offset)};
  for (Value& level : levels) level = fma(luma.sample, luma.scale, level);
  return levels;
}

// Red, green and blue on the samples' scale. Levels beyond 0..1 would give integers illegal codes.
StageId rgb_stage(graph::Graph& graph, const Picture& input, bool clamps) {
  const Format& format = input.layout.format;
  clamps = clamps && is_float(format.type);
  if (format.channels == Channels::rgb && !clamps) return input.stage();
  return map_pixels(graph, "convert.rgb", input.stage(), [&](const Values& pixel) {
    Values rgb = converted(pixel, format, {Channels::rgb, format.type});
    for (Value& sample : rgb) sample = clamps ? clamp(sample, 0, 1) : sample;
    return rgb;
  });
}

// A row's weighted sum less its total times green, which is exactly 0 for every gray.
Value off_green(const std::array<double, 3>& row, const Values& rgb) {
  return fma(to_float(rgb[0] - rgb[1]), row[0], to_float(rgb[2] - rgb[1]) * row[2]);
}

// Both take red, green and blue on a scale where `top` is level 1.
Value luma_sample(const Values& rgb, double top, const Layout& to) {
  const Coding coding = coding_of(to, Plane::luma);
  const Value sum = to_float(rgb[1]) + off_green(rgb_to_yuv(to.tags.matrix)[0], rgb);
  return sample_for(sum, coding.span / top, coding.zero, to.format);
}

Values chroma_samples(const Values& rgb, double top, const Layout& to) {
  const Coding coding = coding_of(to, Plane::chroma);
  Values chroma;
  for (std::size_t row = 1; row < 3; ++row) {
    chroma.push_back(sample_for(off_green(rgb_to_yuv(to.tags.matrix)[row], rgb), coding.span / top,
                                coding.zero, to.format));
  }
  return chroma;
}

// What levels of Y, U and V under one matrix give under another.
Rows between(Matrix from, Matrix to) {
  const Rows first = yuv_to_rgb(from);
  const Rows second = rgb_to_yuv(to);
  Rows product{};
  for (std::size_t i = 0; i < 9; ++i) {
    for (std::size_t k = 0; k < 3; ++k) product[i / 3][i % 3] += second[i / 3][k] * first[k][i % 3];
  }
  return product;
}

Picture with_other_matrix(graph::Graph& graph, const Picture& input, const Layout& to,
                          Chroma method) {
  const Rows rows = between(input.layout.tags.matrix, to.tags.matrix);
  const auto mixed = [&](const Difference& chroma, std::size_t row) {
    return fma(chroma.u, rows[row][1] * chroma.scale, chroma.v * (rows[row][2] * chroma.scale));
  };
  const auto sample = [&](Value level, Plane plane) {
    const Coding coding = coding_of(to, plane);
    return sample_for(level, coding.span, coding.zero, to.format);
  };

  StageBuilder y(graph, "convert.y", size_of(input));
  const Value shift = mixed(chroma_at(graph, y, to.height, input, {}, method), 0);
  const Luma luma = luma_at(y, input);
  const Value level = fma(luma.sample, luma.scale, shift + luma.offset);
  const StageId first = y.finish(Values{sample(level, Plane::luma)});

  // Every matrix gives gray no chroma, so chroma does not depend on luma.
  const Size size = channel_size(to, 1);
  StageBuilder uv(graph, "convert.uv", size);
  const Difference chroma = chroma_at(graph, uv, size.height, input, chroma_grid(to), method);
  const Values samples{sample(mixed(chroma, 1), Plane::chroma),
                       sample(mixed(chroma, 2), Plane::chroma)};
  return {to, {first, uv.finish(samples)}};
}

StageId recoded_plane(graph::Graph& graph, const Picture& input, const Layout& to, Plane plane,
                      Chroma method) {
  const bool luma = plane == Plane::luma;
  const StageId source = input.stages[luma ? 0 : 1];
  const Grid from_grid = luma ? Grid{} : chroma_grid(input.layout);
  const Grid to_grid = luma ? Grid{} : chroma_grid(to);
  const Coding before = coding_of(input.layout, plane);
  const Coding after = coding_of(to, plane);
  const Format& format = input.layout.format;
  if (from_grid == to_grid && before == after && format.type == to.format.type &&
      depth_of(format) <= depth_of(to.format)) {
    return source;
  }
  const Size size = channel_size(to, luma ? 0 : 1);
  StageBuilder stage(graph, luma ? "convert.y" : "convert.uv", size);
  Sums sums = resampled(graph, stage, size.height, source, from_grid, to_grid, method);
  const double scale = after.span / before.span;
  for (Value& sum : sums.values) {
    sum = sample_for(sum, scale / sums.gain, after.zero - before.zero * scale, to.format);
  }
  return stage.finish(sums.values);
}

}  // namespace

Picture to_rgb(graph::Graph& graph, const Picture& input, const Format& to, Chroma method) {
  const Layout layout = in_format(input.layout, to);
  StageBuilder stage(graph, "convert", size_of(input));
  Values colour;
  if (is_gray(to)) {
    const Luma luma = luma_at(stage, input);
    colour = {fma(luma.sample, luma.scale, luma.offset)};
  } else {
    colour = rgb_levels(graph, stage, input, method);
  }
  for (Value& level : colour) level = graph::from_level(clamp(level, 0, 1), to.type);
  const Format plain{is_gray(to) ? Channels::gray : Channels::rgb, to.type};
  return {layout, {stage.finish(converted(colour, plain, to))}};
}

Picture from_rgb(graph::Graph& graph, const Picture& input, const Layout& to, const Grid& grid,
                 Chroma method) {
  const StageId colours = rgb_stage(graph, input, !is_float(to.format.type));
  const double top = full_scale(input.layout.format.type);
  const StageId luma = map_pixels(graph, "convert.y", colours, [&](const Values& rgb) {
    return Values{luma_sample(rgb, top, to)};
  });
  const Size size = channel_size(to, 1);
  StageBuilder stage(graph, "convert.uv", size);
  const Sums sums = resampled(graph, stage, size.height, colours, {}, grid, method);
  return {to, {luma, stage.finish(chroma_samples(sums.values, top * sums.gain, to))}};
}

Picture from_rgb_in_cells(graph::Graph& graph, const Picture& input, const Layout& to) {
  const StageId colours = rgb_stage(graph, input, !is_float(to.format.type));
  const double top = full_scale(input.layout.format.type);
  const Grid grid = chroma_grid(to);
  const Size cell{grid.across.step, grid.down.step};
  const int pixels = cell.width * cell.height;
  StageBuilder stage(graph, "convert.cells", channel_size(to, 1));
  Values samples;
  const Values sums = sum_of_taps(stage, pixels, [&](Value k) {
    const Values rgb =
        stage.pixel(colours, stage.x() * cell.width + floor_mod(k, cell.width),
                    stage.y() * cell.height + floor_div(k, cell.width), ir::Border::clamp);
    samples.push_back(luma_sample(rgb, top, to));
    return Tap{rgb, nullptr};
  });
  std::ranges::copy(chroma_samples(sums, top * pixels, to), std::back_inserter(samples));
  const StageId cells = stage.finish(samples);
  StageBuilder luma(graph, "convert.y", size_of(input));
  const StageId first = luma.finish(pixel_in_cell(luma, cells, cell, 1));
  return {to, {first, map_pixels(graph, "convert.uv", cells, [&](const Values& all) {
                 return Values(all.begin() + pixels, all.end());
               })}};
}

Picture recoded(graph::Graph& graph, const Picture& input, const Layout& to, Chroma method) {
  if (input.layout.tags.matrix != to.tags.matrix)
    return with_other_matrix(graph, input, to, method);
  const StageId luma = recoded_plane(graph, input, to, Plane::luma, method);
  const StageId chroma = recoded_plane(graph, input, to, Plane::chroma, method);
  return {to, {luma, chroma}};
}

}  // namespace gaso::filters::yuv

#include "filters/yuv/coding.hpp"

#include <cmath>

#include "graph/levels.hpp"
#include "image/layout.hpp"

namespace gaso::filters::yuv {
namespace {

// Of red, green and blue in luma.
std::array<double, 3> weights_of(Matrix matrix) {
  if (matrix == Matrix::bt709) return {0.2126, 0.7152, 0.0722};
  if (matrix == Matrix::bt2020) return {0.2627, 0.678, 0.0593};
  return {0.299, 0.587, 0.114};
}

}  // namespace

int depth_of(const Format& format) {
  if (format.type != SampleType::u16) return 8;
  return format.depth == 0 ? 16 : format.depth;
}

int padding_bits(const Format& format) {
  const bool at_top = format.type == SampleType::u16 && format.packing == Packing::semiplanar;
  return at_top ? 16 - depth_of(format) : 0;
}

Coding coding_of(const Layout& layout, Plane plane) {
  const Format& format = layout.format;
  const double step = is_float(format.type) ? 1.0 / 255 : 1 << padding_bits(format);
  const double code = std::ldexp(step, depth_of(format) - 8);
  const bool luma = plane == Plane::luma;
  if (layout.tags.range == Range::full) return {luma ? 0 : 128 * code, 256 * code - step};
  return luma ? Coding{16 * code, 219 * code} : Coding{128 * code, 224 * code};
}

ir::Value sample_for(ir::Value value, double scale, double offset, const Format& format,
                     Rounding rounding) {
  if (is_float(format.type)) {
    return graph::quantize(fma(to_float(value), scale, offset), format.type);
  }
  const int step = 1 << padding_bits(format);
  const double top = (1 << depth_of(format)) - 1;
  // As in nearest_sample, a little more lifts the true halves that fell just short.
  const double bias = (rounding == Rounding::nearest ? 0.5 : 0) + top * 0x1p-22;
  const ir::Value code = fma(to_float(value), scale / step, offset / step + bias);
  return to_int(clamp(code, 0, top + 0.75)) * step;
}

Rows rgb_to_yuv(Matrix matrix) {
  const auto [red, green, blue] = weights_of(matrix);
  const double u = 0.5 / (1 - blue);
  const double v = 0.5 / (1 - red);
  return {{{red, green, blue}, {-red * u, -green * u, 0.5}, {0.5, -green * v, -blue * v}}};
}

Rows yuv_to_rgb(Matrix matrix) {
  const auto [red, green, blue] = weights_of(matrix);
  const double u = 2 * (1 - blue);
  const double v = 2 * (1 - red);
  return {{{1, 0, v}, {1, -u * blue / green, -v * red / green}, {1, u, 0}}};
}

}  // namespace gaso::filters::yuv

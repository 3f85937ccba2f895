#include "yuv_reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/images.hpp"

namespace gaso::test {
namespace {

int bits_of(const Format& format) {
  return format.type != SampleType::u16 ? 8 : format.depth != 0 ? format.depth : 16;
}

// The stored number of code 1.
double unit_of(const Format& format) {
  if (is_float(format.type)) return 1.0 / 255;
  const bool shifted = format.packing == Packing::semiplanar && format.type == SampleType::u16;
  return shifted ? 1 << (16 - bits_of(format)) : 1;
}

double code_of(const Layout& layout, int channel, double level) {
  const int bits = bits_of(layout.format);
  if (layout.tags.range == Range::full) {
    return level * ((1 << bits) - 1) + (channel == 0 ? 0 : 1 << (bits - 1));
  }
  return (channel == 0 ? 16 + 219 * level : 128 + 224 * level) * (1 << (bits - 8));
}

double saturated(const Format& format, double code) {
  return is_float(format.type) ? code : std::clamp(code, 0.0, (1 << bits_of(format)) - 1.0);
}

template <class Visit>
void for_each_sample(const Layout& layout, const Visit& visit) {
  for (int c = 0; c < 3; ++c) {
    const Size size = channel_size(layout, c);
    for (int i = 0; i < size.width * size.height; ++i) visit(i % size.width, i / size.width, c);
  }
}

std::pair<double, double> red_and_blue(Matrix matrix) {
  if (matrix == Matrix::bt709) return {0.2126, 0.0722};
  return matrix == Matrix::bt2020 ? std::pair{0.2627, 0.0593} : std::pair{0.299, 0.114};
}

}  // namespace

double level_of(const Image& yuv, int x, int y, int channel) {
  const Layout& layout = yuv.layout();
  const double code = read_sample(yuv, x, y, channel) / unit_of(layout.format);
  const double zero = code_of(layout, channel, 0);
  return (code - zero) / (code_of(layout, channel, 1) - zero);
}

double place_of_sample(const Layout& layout, int channel, int axis, int index) {
  const Channels halved = axis == 0 ? Channels::yuv422 : Channels::yuv420;
  if (channel == 0 || layout.format.channels < halved) return index;
  const auto any_of = [&](Siting a, Siting b) {
    return layout.tags.siting == a || layout.tags.siting == b;
  };
  if (axis == 0) {
    const bool left =
        any_of(Siting::left, Siting::top_left) || layout.tags.siting == Siting::bottom_left;
    return 2 * index + (left ? 0 : 0.5);
  }
  if (any_of(Siting::top, Siting::top_left)) return 2 * index;
  return 2 * index + (any_of(Siting::left, Siting::center) ? 0.5 : 1);
}

Triple yuv_of(const Triple& rgb, Matrix matrix) {
  const auto [kr, kb] = red_and_blue(matrix);
  const double luma = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
  return {luma, (rgb[2] - luma) / (2 * (1 - kb)), (rgb[0] - luma) / (2 * (1 - kr))};
}

Triple rgb_of(const Triple& yuv, Matrix matrix) {
  const auto [kr, kb] = red_and_blue(matrix);
  const double red = yuv[0] + 2 * (1 - kr) * yuv[2];
  const double blue = yuv[0] + 2 * (1 - kb) * yuv[1];
  return {red, (yuv[0] - kr * red - kb * blue) / (1 - kr - kb), blue};
}

Image yuv_image(const Layout& layout, const Levels& level) {
  Image image(layout);
  const Format& format = layout.format;
  for_each_sample(layout, [&](int x, int y, int c) {
    const double code = saturated(format, code_of(layout, c, level(x, y, c)));
    write_sample(image, x, y, c, 0,
                 (is_float(format.type) ? code : std::floor(code + 0.5)) * unit_of(format));
  });
  return image;
}

Image flat_colour(const Layout& layout, const Triple& rgb) {
  const Triple yuv = yuv_of(rgb, with_guessed_tags(layout).tags.matrix);
  return yuv_image(layout, [&](int, int, int c) { return yuv[c]; });
}

Image channel_of(const Image& yuv, int channel) {
  const Size size = channel_size(yuv.layout(), channel);
  Image plane(layout_of(size.width, size.height, "gray32f"));
  for_each_sample(yuv.layout(), [&](int x, int y, int c) {
    if (c == channel) write_sample(plane, x, y, 0, 0, level_of(yuv, x, y, c));
  });
  return plane;
}

testing::AssertionResult has_levels(const Image& yuv, const Levels& level, double slack) {
  const Layout& layout = yuv.layout();
  const Format& format = layout.format;
  std::string fault;
  for_each_sample(layout, [&](int x, int y, int c) {
    const double wanted = saturated(format, code_of(layout, c, level(x, y, c)));
    const double code = read_sample(yuv, x, y, c) / unit_of(format);
    const double rounding = format.type == SampleType::f16 ? std::abs(wanted) / 1024
                            : is_float(format.type)        ? 0
                                                           : 0.5;
    const bool whole = is_float(format.type) || code == std::floor(code);
    if (!fault.empty() || std::isnan(wanted)) return;
    if (whole && std::abs(code - wanted) <= rounding + slack) return;
    fault = fmt::format("({}, {}) of channel {} of {} is code {}, not {}", x, y, c,
                        describe(layout), code, wanted);
  });
  return fault.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << fault;
}

}  // namespace gaso::test

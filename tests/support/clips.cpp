#include "support/clips.hpp"

#include <cmath>
#include <random>

#include "image/layout.hpp"
#include "image/samples.hpp"

namespace gaso::test {
namespace {

template <class Visit>
void for_each_in_planes(const Layout& layout, const Visit& visit) {
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int channel = 0; channel < layout.format.channel_count(); ++channel) {
      const Size size = channel_size(layout, channel);
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) visit(x, y, channel, frame);
      }
    }
  }
}

// The distance between neighbouring integer samples.
int step_of(const Format& format) {
  return format.depth > 0 && format.packing == Packing::semiplanar ? 1 << (16 - format.depth) : 1;
}

double top_of(const Format& format) {
  return format.depth > 0 ? ((1 << format.depth) - 1) * step_of(format) : full_scale(format.type);
}

}  // namespace

Image moving_clip(const Layout& layout, double noise) {
  Image clip(layout);
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const int step = step_of(layout.format);
  for_each_in_planes(layout, [&](int x, int y, int channel, int frame) {
    const int shift = 2 * x < channel_size(layout, channel).width ? 0 : 2 * frame;
    const double wave = std::sin(0.21 * (x + shift) + channel) * std::cos(0.17 * y);
    const double sample = (0.5 + 0.2 * wave + noise / 255 * normal(random)) * top_of(layout.format);
    write_sample(clip, x, y, channel, frame,
                 is_float(layout.format.type) ? sample : std::round(sample / step) * step);
  });
  return clip;
}

double rms_difference(const ConstView& a, const ConstView& b) {
  double sum = 0;
  double count = 0;
  for_each_in_planes(a.layout, [&](int x, int y, int channel, int frame) {
    sum += std::pow(read_sample(a, x, y, channel, frame) - read_sample(b, x, y, channel, frame), 2);
    ++count;
  });
  return std::sqrt(sum / count) * 255 / top_of(a.layout.format);
}

}  // namespace gaso::test

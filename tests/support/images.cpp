#include "support/images.hpp"

#include <cmath>

#include "base/error.hpp"

namespace gaso::test {
namespace {

template <class Visit>
void for_each_sample(const Layout& layout, Visit visit) {
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) {
      for (int x = 0; x < layout.width; ++x) {
        for (int channel = 0; channel < layout.format.channel_count(); ++channel) {
          const Size size = channel_size(layout, channel);
          if (x < size.width && y < size.height) visit(x, y, channel, frame);
        }
      }
    }
  }
}

}  // namespace

Layout layout_of(int width, int height, std::string_view format, int frames) {
  return {.width = width, .height = height, .format = Format::parse(format), .frames = frames};
}

Image image_of(const Layout& layout, const std::vector<double>& samples) {
  Image image(layout);
  std::size_t next = 0;
  for_each_sample(layout, [&](int x, int y, int channel, int frame) {
    write_sample(image, x, y, channel, frame, samples.at(next++));
  });
  ensure(next == samples.size(), "the test gave too many samples");
  return image;
}

std::vector<double> samples_of(const ConstView& image) {
  std::vector<double> samples;
  for_each_sample(image.layout, [&](int x, int y, int channel, int frame) {
    samples.push_back(read_sample(image, x, y, channel, frame));
  });
  return samples;
}

testing::AssertionResult identical(const ConstView& actual, const ConstView& expected) {
  if (!same_shape(actual.layout, expected.layout)) {
    return testing::AssertionFailure()
           << describe(actual.layout) << " should be " << describe(expected.layout);
  }
  int differing = 0;
  std::string first;
  for_each_sample(actual.layout, [&](int x, int y, int channel, int frame) {
    const double a = read_sample(actual, x, y, channel, frame);
    const double b = read_sample(expected, x, y, channel, frame);
    if (std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b)) return;
    if (differing++ < 5) {
      first +=
          fmt::format("\n  ({}, {}) channel {} frame {} is {}, not {}", x, y, channel, frame, a, b);
    }
  });
  if (differing == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << differing << " samples of " << describe(actual.layout) << " differ:" << first;
}

}  // namespace gaso::test

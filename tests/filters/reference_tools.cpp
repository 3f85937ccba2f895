#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "image/layout.hpp"
#include "image/samples.hpp"
#include "reference.hpp"

namespace gaso::test {

std::string list_of(const Numbers& numbers) {
  std::string text;
  for (const double number : numbers) text += fmt::format("{},", number);
  return "[" + text + "]";
}

std::string list_of(const std::vector<Numbers>& rows) {
  std::string text;
  for (const Numbers& row : rows) text += list_of(row) + ",";
  return "[" + text + "]";
}

bool is_straight(const Layout& layout) {
  return layout.format.has_alpha() && layout.tags.alpha == Alpha::straight;
}

double top_of(const Layout& layout) { return full_scale(layout.format.type); }

int bordered(const std::string& border, int at, int extent) {
  while (at < 0 || at >= extent) {
    if (border == "zero") return -1;
    if (border == "clamp" || extent == 1) return std::clamp(at, 0, extent - 1);
    if (border == "wrap") at += at < 0 ? extent : -extent;
    if (border == "symmetric") at = at < 0 ? -1 - at : 2 * extent - 1 - at;
    if (border == "reflect101") at = at < 0 ? -at : 2 * extent - 2 - at;
  }
  return at;
}

Expected each_sample(const Layout& layout, const std::function<double(int, int, int)>& sample) {
  Expected expected{layout, {}};
  for (int y = 0; y < layout.height; ++y) {
    for (int x = 0; x < layout.width; ++x) {
      for (int c = 0; c < layout.format.channel_count(); ++c) {
        expected.samples.push_back(sample(x, y, c));
      }
    }
  }
  return expected;
}

double sample_at(const Image& image, int x, int y, int c, const std::string& border) {
  const int i = bordered(border, x, image.layout().width);
  const int j = bordered(border, y, image.layout().height);
  return i < 0 || j < 0 ? 0 : read_sample(image, i, j, c);
}

Expected exactly(Expected expected) {
  expected.exact = true;
  return expected;
}

double kernel(const std::string& method, double t) {
  if (method == "bilinear") return std::max(0.0, 1 - t);
  if (method == "bicubic") {
    const double a = -0.5;
    if (t < 1) return (a + 2) * t * t * t - (a + 3) * t * t + 1;
    return t < 2 ? a * t * t * t - 5 * a * t * t + 8 * a * t - 4 * a : 0;
  }
  const auto sinc = [](double v) {
    return std::sin(std::numbers::pi * v) / (std::numbers::pi * v);
  };
  return t == 0 ? 1 : t < 3 ? sinc(t) * sinc(t / 3) : 0;
}

}  // namespace gaso::test

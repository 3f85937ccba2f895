#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

struct Slope {
  double dx = 0;
  double dy = 0;

  double size() const { return std::abs(dx) + std::abs(dy); }
};

Slope slope_at(const Image& image, int x, int y) {
  const Layout& layout = image.layout();
  Slope best;
  if (x < 0 || y < 0 || x >= layout.width || y >= layout.height) return best;
  for (int c = 0; c < layout.format.channel_count() - (is_straight(layout) ? 1 : 0); ++c) {
    Slope slope;
    for (int i = 0; i < 9; ++i) {
      const int right = i % 3 - 1;
      const int down = i / 3 - 1;
      const double sample = sample_at(image, x + right, y + down, c, "clamp");
      slope.dx += sample * right * (2 - std::abs(down));
      slope.dy += sample * down * (2 - std::abs(right));
    }
    if (slope.size() > best.size()) best = slope;
  }
  return best;
}

// Its magnitude, or 0 if the pixel is not on a ridge.
double ridge_at(const Image& image, int x, int y) {
  const Slope slope = slope_at(image, x, y);
  const int eighths =
      static_cast<int>(std::lround(std::atan2(slope.dy, slope.dx) * 4 / std::numbers::pi));
  const auto [right, down] =
      std::array<std::array<int, 2>, 4>{{{1, 0}, {1, 1}, {0, 1}, {-1, 1}}}[eighths & 3];
  const double after = slope_at(image, x + right, y + down).size();
  const bool stands_out = slope.size() > slope_at(image, x - right, y - down).size() &&
                          (right * down == 0 ? slope.size() >= after : slope.size() > after);
  return stands_out ? slope.size() : 0;
}

// 1 on edges, row by row.
Numbers edges_of(const Image& image, double low, double high) {
  const int width = image.layout().width;
  const int height = image.layout().height;
  Numbers edges(static_cast<std::size_t>(width) * height);
  std::vector<std::pair<int, int>> pending;
  const auto reach = [&](int x, int y, double limit) {
    if (x < 0 || y < 0 || x >= width || y >= height || edges[y * width + x] > 0) return;
    if (ridge_at(image, x, y) <= limit * top_of(image.layout())) return;
    edges[y * width + x] = 1;
    pending.emplace_back(x, y);
  };
  for (int i = 0; i < width * height; ++i) reach(i % width, i / width, high);
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    for (int i = 0; i < 9; ++i) reach(x + i % 3 - 1, y + i / 3 - 1, low);
  }
  return edges;
}

// A faint line that winds from the corner to the middle.
Image spiral(int side) {
  Image image =
      image_of(layout_of(side, side, "gray8"), Numbers(static_cast<std::size_t>(side) * side));
  constexpr int pitch = 8;
  int x = 2;
  int y = 2;
  for (int leg = 0, length = side - pitch; length > 0; ++leg) {
    for (int step = 0; step < length; ++step) {
      for (int i = 0; i < 16; ++i) write_sample(image, x + i % 4, y + i / 4, 0, 0, 20);
      x += std::array{1, 0, -1, 0}[leg % 4];
      y += std::array{0, 1, 0, -1}[leg % 4];
    }
    if (leg > 0 && leg % 2 == 0) length -= pitch;
  }
  return image;
}

using Canny = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Canny);

TEST_P(Canny, FollowsItsDefinition) {
  for (const char* format : {"gray8", "rgb8", "rgba8", "rgba8+a", "gray16", "rgb16f", "gray32f"}) {
    const Image image = interpret(Pipeline::parse("gaussian(1)"), test_image(150, 70, format));
    const Image result = run("canny(0.25, 0.75)", image);
    const bool has_alpha = is_straight(image.layout());
    ASSERT_EQ(result.layout().format,
              (Format{has_alpha ? Channels::graya : Channels::gray, image.layout().format.type}));
    const Numbers edges = edges_of(image, 0.25, 0.75);
    ASSERT_GT(std::ranges::count(edges, 1), 500) << format;
    ASSERT_NE(edges, edges_of(image, 0.25, 0.25)) << format;
    const Expected expected = each_sample(result.layout(), [&](int x, int y, int c) {
      return c == 1 ? read_sample(image, x, y, 3) : edges[y * 150 + x] * top_of(image.layout());
    });
    EXPECT_TRUE(meets(result, exactly(expected))) << format;
  }
}

TEST_P(Canny, FollowsASpiralToItsEnd) {
  Image image = spiral(300);
  EXPECT_EQ(std::ranges::max(samples_of(run("canny(0.1, 0.52)", image))), 0);
  for (int i = 0; i < 16; ++i)
    write_sample(image, 2 + i % 4, 2 + i / 4, 0, 0, 25 + 5 * (i % 4 < 2));
  const Numbers edges = samples_of(run("canny(0.1, 0.52) | cast(f32)", image));
  EXPECT_TRUE(edges == edges_of(image, 0.1, 0.52));
  EXPECT_GT(std::ranges::count(edges, 1), 300 * 300 / 5);
}

TEST_P(Canny, TakesItsLimitsAtEachCall) {
  const Image image = test_image(70, 33, "gray8");
  const Image fixed = run("canny(1.2, 3.4)", image);
  EXPECT_TRUE(identical(run("canny($a, $b)", image, {{"a", 1.2}, {"b", 3.4}}), fixed));
}

TEST(CannyArguments, AreInOrder) {
  EXPECT_THAT([] { Pipeline::parse("canny(0.6, 0.2)"); },
              fails_with<UsageError>("as large as low"));
  EXPECT_THAT([] { Pipeline::parse("canny(50, 150)"); }, fails_with<UsageError>("from 0 to 8"));
}

}  // namespace
}  // namespace gaso::test

// Sharpening, edges, morphology and the bilateral filter against their float64 definitions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sweep.hpp"

namespace gaso::test {
namespace {

using testing::ElementsAreArray;

Definition unsharp(double sigma, double amount, double threshold,
                   const std::string& border = "clamp") {
  const auto expect = [=](const Image& image) {
    Expected expected = gaussian(sigma, border).expect(image);
    const Numbers input = samples_of(image);
    for (std::size_t i = 0; i < input.size(); ++i) {
      const double detail = input[i] - expected.samples[i];
      const double excess = std::abs(detail) / top_of(image.layout()) - threshold;
      expected.samples[i] = excess >= 0 ? input[i] + amount * detail : input[i];
      if (threshold > 0 && std::abs(excess) < 1e-6) expected.samples[i] = NAN;
    }
    expected.exact = false;
    return expected;
  };
  return {fmt::format("unsharp({}, {}, {}, {})", sigma, amount, threshold, border), expect};
}

// The levels around (x, y) of one channel.
struct Around {
  const Image& image;
  int c;
  std::string border;

  double at(int x, int y) const {
    return sample_at(image, x, y, c, border) / top_of(image.layout());
  }
  double dx(int x, int y) const {
    const auto column = [&](int i) { return at(i, y - 1) + 2 * at(i, y) + at(i, y + 1); };
    return column(x + 1) - column(x - 1);
  }
  double dy(int x, int y) const {
    const auto row = [&](int j) { return at(x - 1, j) + 2 * at(x, j) + at(x + 1, j); };
    return row(y + 1) - row(y - 1);
  }
};

Definition measure(const std::string& chain, const std::string& border,
                   const std::function<double(const Around&, int, int)>& result) {
  const auto expect = [=](const Image& image) {
    Layout layout = image.layout();
    layout.format.type = SampleType::f32;
    return each_sample(layout, [&](int x, int y, int c) {
      const Around around{image, c, border};
      const bool is_alpha = is_straight(layout) && c == layout.format.channel_count() - 1;
      return is_alpha ? around.at(x, y) : result(around, x, y);
    });
  };
  return {chain, expect};
}

Definition sobel(const std::string& axis, const std::string& border = "clamp") {
  return measure(fmt::format("sobel({}, {})", axis, border), border,
                 [=](const Around& p, int x, int y) {
                   if (axis == "magnitude") return std::hypot(p.dx(x, y), p.dy(x, y));
                   return axis == "x" ? p.dx(x, y) : p.dy(x, y);
                 });
}

Definition laplacian(const std::string& border = "clamp") {
  return measure(fmt::format("laplacian({})", border), border, [](const Around& p, int x, int y) {
    return p.at(x - 1, y) + p.at(x + 1, y) + p.at(x, y - 1) + p.at(x, y + 1) - 4 * p.at(x, y);
  });
}

Definition harris(int block, double k, const std::string& border = "clamp") {
  const auto response = [=](const Around& p, int x, int y) {
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (int n = 0; n < block * block; ++n) {
      const int i = bordered(border, x + n % block - block / 2, p.image.layout().width);
      const int j = bordered(border, y + n / block - block / 2, p.image.layout().height);
      if (i < 0 || j < 0) continue;
      const double dx = p.dx(i, j) / (4 * block);
      const double dy = p.dy(i, j) / (4 * block);
      xx += dx * dx;
      xy += dx * dy;
      yy += dy * dy;
    }
    return xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
  };
  return measure(fmt::format("harris({}, {}, {})", block, k, border), border, response);
}

bool covers(const std::string& shape, int radius, int dx, int dy) {
  if (shape == "cross") return dx == 0 || dy == 0;
  return shape == "square" || std::abs(dx) < std::sqrt(radius * radius - dy * dy) + 0.5;
}

Definition morphology(const std::string& name, int size, const std::string& shape,
                      const std::string& border = "clamp") {
  const auto step = [=](const Image& image, bool least) {
    return exactly(each_sample(image.layout(), [&](int x, int y, int c) {
      double best = read_sample(image, x, y, c);
      for (int n = 0; n < size * size; ++n) {
        const int dx = n % size - size / 2;
        const int dy = n / size - size / 2;
        if (!covers(shape, size / 2, dx, dy)) continue;
        const double sample = sample_at(image, x + dx, y + dy, c, border);
        best = least ? std::min(best, sample) : std::max(best, sample);
      }
      return best;
    }));
  };
  const auto expect = [=](const Image& image) {
    Expected first = step(image, name == "erode" || name == "open");
    if (name == "erode" || name == "dilate") return first;
    return step(image_of(first.layout, first.samples), name == "close");
  };
  return {fmt::format("{}({}, {}, {})", name, size, shape, border), expect};
}

Definition bilateral(double space, double colour, int radius, const std::string& border = "clamp") {
  const auto expect = [=](const Image& image) {
    const Layout& layout = image.layout();
    const int last = layout.format.channel_count() - 1;
    const int size = 2 * radius + 1;
    return each_sample(layout, [&](int x, int y, int c) -> double {
      double total = 0;
      double plain = 0;
      double alpha = 0;
      double weighted = 0;
      bool any_visible = false;
      for (int n = 0; n < size * size; ++n) {
        const int dx = n % size - radius;
        const int dy = n / size - radius;
        if (dx * dx + dy * dy > radius * radius) continue;
        const auto near = [&](int k) { return sample_at(image, x + dx, y + dy, k, border); };
        double distance = 0;
        for (int k = 0; k <= last; ++k) distance += std::abs(near(k) - read_sample(image, x, y, k));
        const double weight = std::exp(-(dx * dx + dy * dy) / (2 * space * space) -
                                       std::pow(distance / top_of(layout) / colour, 2) / 2);
        any_visible = any_visible || near(last) > 0;
        total += weight;
        plain += weight * near(c);
        alpha += weight * near(last);
        weighted += weight * near(last) * near(c);
      }
      if (!is_straight(layout) || c == last || !any_visible) return plain / total;
      // The colour of an all but invisible pixel rests on weights too small for a float.
      return alpha < 1e-9 * top_of(layout) ? NAN : weighted / alpha;
    });
  };
  return {fmt::format("bilateral({}, {}, {}, {})", space, colour, radius, border), expect};
}

TEST(Neighbourhoods, Unsharp) {
  for (const std::string& border : borders) sweep(unsharp(1, 1, 0, border));
  sweep(unsharp(6, 0.3, 0.2));
  sweep(unsharp(0.6, -1, 0.05));
  sweep(written_as("unsharp(1.5, $a, $t)", unsharp(1.5, 0.5, 0.1)), sizes,
        {{"a", 0.5}, {"t", 0.1}});
  const Image image = test_image(9, 8, "rgb8");
  EXPECT_TRUE(identical(interpret(Pipeline::parse("unsharp(0, $a)"), image, {{"a", 3}}), image));
}

TEST(Neighbourhoods, SobelAndLaplacian) {
  for (const std::string& border : borders) {
    for (const char* axis : {"x", "y", "magnitude"}) sweep(sobel(axis, border));
    sweep(laplacian(border));
  }
}

TEST(Neighbourhoods, Harris) {
  for (const std::string& border : borders) sweep(harris(3, 0.04, border));
  sweep(harris(1, 0.1));
  sweep(harris(35, 0.06, "symmetric"), {{5, 4}});
  sweep(written_as("harris(5, $k)", harris(5, 0.15)), {{12, 9}}, {{"k", 0.15}});
}

TEST(Neighbourhoods, Morphology) {
  for (const char* shape : {"square", "disk", "cross"}) {
    for (const std::string& border : borders) {
      sweep(morphology("erode", 3, shape, border));
      sweep(morphology("dilate", 7, shape, border));
      check(morphology("dilate", 35, shape, border), test_image(45, 6, "gray16"));
    }
    sweep(morphology("erode", 1, shape), {{4, 3}});
    sweep(morphology("open", 5, shape, "zero"));
    sweep(morphology("close", 3, shape, "wrap"));
    check(morphology("erode", 31, shape), test_image(40, 37, "graya32f"));
    check(morphology("erode", 41, shape), test_image(50, 45, "gray32f"));
  }
}

// The sizes take every way of joining cells and runs.
TEST(Neighbourhoods, LargeSquaresAndCrosses) {
  for (const std::string& border : borders) {
    for (const int size : {9, 11, 27, 29, 57, 83}) {
      for (const char* name : {"erode", "dilate"}) {
        check(morphology(name, size, "square", border), test_image(130, 1, "gray16"));
        check(morphology(name, size, "cross", border), test_image(1, 130, "gray32f"));
        check(morphology(name, size, "square", border), test_image(7, 6, "gray8"));
      }
    }
  }
  check(morphology("erode", 13, "square", "zero"), test_image(30, 28, "gray16"));
  check(morphology("dilate", 15, "cross", "wrap"), test_image(30, 28, "rgb16f"));
}

TEST(Neighbourhoods, DilatingAPointDrawsTheWholeShape) {
  for (const char* shape : {"square", "disk", "cross"}) {
    for (const int size : {9, 13, 21, 23, 75}) {
      const int side = size + 4;
      Numbers point(static_cast<std::size_t>(side) * side);
      point[point.size() / 2] = 1;
      const Image image = image_of(layout_of(side, side, "gray8"), point);
      const std::string chain = fmt::format("dilate({}, {})", size, shape);
      const auto drawn = [&](int x, int y, int) {
        const int dx = x - side / 2;
        const int dy = y - side / 2;
        return std::max(std::abs(dx), std::abs(dy)) <= size / 2 && covers(shape, size / 2, dx, dy);
      };
      EXPECT_TRUE(meets(interpret(Pipeline::parse(chain), image),
                        exactly(each_sample(image.layout(), drawn))))
          << chain;
    }
  }
}

TEST(Neighbourhoods, DilatingAPointDrawsOpenCvsEllipse) {
  Numbers point(25);
  point[12] = 1;
  const Image image = image_of(layout_of(5, 5, "gray8"), point);
  EXPECT_THAT(samples_of(interpret(Pipeline::parse("dilate(5, disk)"), image)),
              ElementsAreArray(
                  {0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 0, 0}));
}

TEST(Neighbourhoods, Bilateral) {
  for (const std::string& border : borders) sweep(bilateral(1.5, 0.4, 2, border));
  sweep(bilateral(2, 0.05, 3));
  sweep(bilateral(2, 0.3, 0));
  sweep(bilateral(4, 0.5, 6, "reflect101"), {{2, 3}, {9, 8}});
  check(bilateral(12, 0.3, 18), test_image(20, 9, "gray16"));
  sweep(written_as("bilateral(3, $c)", bilateral(3, 0.3, 4)), {{9, 8}}, {{"c", 0.3}});
  sweep(written_as("bilateral(0.3, 1)", bilateral(0.3, 1, 1)), {{9, 8}});
}

TEST(Neighbourhoods, ABilateralSigmaOfZeroChangesNothing) {
  const Image image = test_image(9, 8, "rgb8");
  for (const char* chain : {"bilateral(0, 0.5)", "bilateral(2, 0)"}) {
    EXPECT_TRUE(identical(interpret(Pipeline::parse(chain), image), image)) << chain;
  }
}

using NeighbourhoodsOn = CheckedOnEveryDevice;
GASO_ON_EVERY_DEVICE(NeighbourhoodsOn);

TEST_P(NeighbourhoodsOn, SharpeningAndEdges) {
  check(unsharp(1, 1, 0), "rgba8", {131, 40});
  check(unsharp(2, 0.5, 0.1, "wrap"), "graya16+a");
  check(sobel("magnitude"), "gray8", {131, 9});
  check(sobel("x", "zero"), "rgba8+a");
  check(laplacian("reflect101"), "rgb16f");
  check(harris(3, 0.04), "gray8", {131, 40});
  check(harris(5, 0.06, "reflect101"), "gray32f");
}

TEST_P(NeighbourhoodsOn, Morphology) {
  check(morphology("erode", 5, "square"), "gray8", {131, 40});
  check(morphology("dilate", 51, "square", "zero"), "gray16", {131, 60});
  check(morphology("open", 7, "disk"), "rgb8");
  check(morphology("close", 3, "cross", "wrap"), "gray32f");
  check(morphology("erode", 33, "disk"), "gray16", {70, 40});
}

TEST_P(NeighbourhoodsOn, Bilateral) {
  check(bilateral(2, 0.3, 3), "rgb8");
  check(bilateral(1, 0.5, 2, "zero"), "graya16+a");
  check(bilateral(4, 0.2, 6, "reflect101"), "gray32f");
}

}  // namespace
}  // namespace gaso::test

// Padding, turning and warping against their float64 definitions.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "gaso/io.hpp"
#include "support/files.hpp"
#include "sweep.hpp"

namespace gaso::test {
namespace {

using testing::ElementsAre;
using Point = std::array<double, 2>;
using Rows = std::vector<Numbers>;

const Names methods{"nearest", "bilinear", "bicubic"};
const Rows shear{{0.93, 0.217, -1.3}, {-0.31, 1.171, 2.45}};
const Rows tilt{{1.13, 0.21, -0.7}, {0.053, 0.97, 1.21}, {0.0113, -0.0071, 1.02}};

Layout sized(Layout layout, int width, int height) {
  layout.width = width;
  layout.height = height;
  return layout;
}

double sample_or_fill(const Image& image, double x, double y, int c, const Numbers& fill) {
  const Layout& layout = image.layout();
  if (x >= 0 && x < layout.width && y >= 0 && y < layout.height) {
    return read_sample(image, static_cast<int>(x), static_cast<int>(y), c);
  }
  return fill[c % fill.size()] * top_of(layout);
}

Definition pad(int left, int top, int right, int bottom, const Numbers& fill,
               const std::string& border = "") {
  const auto expect = [=](const Image& image) {
    const Layout& from = image.layout();
    const Layout to = sized(from, left + from.width + right, top + from.height + bottom);
    return exactly(each_sample(to, [&](int x, int y, int c) {
      return border.empty() ? sample_or_fill(image, x - left, y - top, c, fill)
                            : sample_at(image, x - left, y - top, c, border);
    }));
  };
  return {fmt::format("pad({}, {}, {}, {}, {})", left, top, right, bottom,
                      border.empty() ? list_of(fill) : "border=" + border),
          expect};
}

Definition transpose() {
  return {"transpose", [](const Image& image) {
            const Layout& from = image.layout();
            return exactly(
                each_sample(sized(from, from.height, from.width),
                            [&](int x, int y, int c) { return read_sample(image, y, x, c); }));
          }};
}

double interpolated(const Image& image, Point at, int c, const std::string& method,
                    const Numbers& fill) {
  if (method == "nearest" || !std::isfinite(at[0] + at[1])) {
    return sample_or_fill(image, std::floor(at[0] + 0.5 + 1e-9), std::floor(at[1] + 0.5 + 1e-9), c,
                          fill);
  }
  const int last = image.layout().format.channel_count() - 1;
  double plain = 0;
  double alpha = 0;
  double weighted = 0;
  double most_alpha = 0;
  for (const int j : {-1, 0, 1, 2}) {
    for (const int i : {-1, 0, 1, 2}) {
      const double x = std::floor(at[0]) + i;
      const double y = std::floor(at[1]) + j;
      const double weight = kernel(method, std::abs(at[0] - std::floor(at[0]) - i)) *
                            kernel(method, std::abs(at[1] - std::floor(at[1]) - j));
      const double opacity = sample_or_fill(image, x, y, last, fill);
      plain += weight * sample_or_fill(image, x, y, c, fill);
      weighted += weight * opacity * sample_or_fill(image, x, y, c, fill);
      alpha += weight * opacity;
      most_alpha = std::max(most_alpha, opacity);
    }
  }
  if (!is_straight(image.layout()) || c == last || most_alpha == 0) return plain;
  // Where the visible neighbours hardly count, the last bits of a weight decide the colour.
  return alpha < most_alpha / 16 ? NAN : weighted / alpha;
}

Expected fetched(const Image& image, Size size, const std::string& method, const Numbers& fill,
                 const std::function<Point(int, int)>& source) {
  Expected expected = each_sample(
      sized(image.layout(), size.width, size.height),
      [&](int x, int y, int c) { return interpolated(image, source(x, y), c, method, fill); });
  expected.exact = method == "nearest";
  return expected;
}

// The point that the matrix moves to (x, y), from two equations in two unknowns.
Point solved(Rows m, double x, double y) {
  m.resize(3, {0, 0, 1});
  const auto first = [&](int j) { return m[0][j] - x * m[2][j]; };
  const auto second = [&](int j) { return m[1][j] - y * m[2][j]; };
  const double determinant = first(0) * second(1) - first(1) * second(0);
  return {(first(1) * second(2) - first(2) * second(1)) / determinant,
          (first(2) * second(0) - first(0) * second(2)) / determinant};
}

Definition warp(const Rows& matrix, Size size, const std::string& method,
                const Numbers& fill = {0}) {
  const auto expect = [=](const Image& image) {
    return fetched(image, size, method, fill, [&](int x, int y) { return solved(matrix, x, y); });
  };
  return {fmt::format("warp_{}({}, {}, {}, {}, {})", matrix.size() == 2 ? "affine" : "perspective",
                      list_of(matrix), size.width, size.height, method, list_of(fill)),
          expect};
}

Definition rotate(double degrees, bool expand, const std::string& method = "bilinear") {
  const auto expect = [=](const Image& image) {
    const double width = image.layout().width;
    const double height = image.layout().height;
    const double c = std::cos(degrees * std::numbers::pi / 180);
    const double s = std::sin(degrees * std::numbers::pi / 180);
    const auto side = [&](double along, double across) {
      return static_cast<int>(expand ? std::ceil(along * std::abs(c) + across * std::abs(s) - 1e-9)
                                     : along);
    };
    const Size size{side(width, height), side(height, width)};
    const double x = (width - 1) / 2;
    const double y = (height - 1) / 2;
    const Rows matrix{{c, s, (size.width - 1) / 2.0 - c * x - s * y},
                      {-s, c, (size.height - 1) / 2.0 + s * x - c * y}};
    return warp(matrix, size, std::fmod(degrees, 90) == 0 ? "nearest" : method, {0.25})
        .expect(image);
  };
  return {fmt::format("rotate({}, {}, {}, 0.25)", degrees, expand, method), expect};
}

// A map that scatters over a 19x14 image and past its edges, with some places that are nowhere.
Definition remap(const TemporaryFolder& folder, const std::string& method) {
  Numbers places = samples_of(test_image(23, 9, "graya32f"));
  for (double& place : places) place = static_cast<float>(place * 23 - 3);
  std::ranges::copy(Numbers{NAN, 1, 2, INFINITY, -0x1p100, 3, 0x1p31, 0x1p31, 4, 5},
                    places.begin());
  save(image_of(layout_of(23, 9, "graya32f"), places), folder / "map.npy");
  const auto expect = [=](const Image& image) {
    return fetched(image, {23, 9}, method, {0.5}, [&](int x, int y) {
      const int first = 2 * (y * 23 + x);
      return Point{places[first], places[first + 1]};
    });
  };
  return {fmt::format("remap('{}', {}, 0.5)", (folder / "map.npy").string(), method), expect};
}

TEST(Geometry, Pad) {
  for (const std::string& border : borders) sweep(pad(3, 8, 5, 1, {}, border));
  for (const double fill : {0.0, 0.3, 1.0}) sweep(pad(2, 0, 1, 3, {fill}));
  check(pad(2, 0, 1, 3, {1.5}), test_image(5, 4, "gray32f"));
  sweep(pad(0, 0, 0, 0, {0.5}));
  check(pad(1, 2, 3, 4, {0.1, 0.5, 1}), test_image(5, 4, "bgr16"));
  const Numbers fill{0.2, 0.5, 1};
  check(written_as("pad(1, 2, 3, 4, $f)", pad(1, 2, 3, 4, fill)), test_image(5, 4, "rgb8"),
        {{"f", fill}});
}

TEST(Geometry, LetterboxIsAResizeAndAPad) {
  for (const std::string& format : formats) {
    const Image image = test_image(19, 14, format);
    for (const auto& [chain, same] :
         {std::pair{"letterbox(12, 12)", "resize(12, 9) | pad(0, 1, 0, 2)"},
          {"letterbox(50, 21, 0.5, area)", "resize(29, 21, area) | pad(10, 0, 11, 0, 0.5)"},
          {"letterbox(38, 28, method=nearest)", "resize(38, 28, nearest)"},
          {"letterbox(19, 17, 1)", "pad(0, 1, 0, 2, 1)"}}) {
      EXPECT_TRUE(identical(filtered(chain, image), filtered(same, image)))
          << chain << " on " << format;
    }
  }
  const Image line = test_image(100, 1, "gray8");
  EXPECT_TRUE(identical(filtered("letterbox(4, 3)", line),
                        filtered("resize(4, 1) | pad(0, 1, 0, 1)", line)));
}

TEST(Geometry, TransposeAndRightAngles) {
  sweep(transpose());
  for (const double degrees : {0, 90, 180, 270, -90, 450}) {
    sweep(rotate(degrees, true));
    sweep(rotate(degrees, false), {{6, 4}, {5, 4}, {5, 5}});
  }
  const Image image = image_of(layout_of(3, 2, "gray8"), {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(samples_of(filtered("rotate(90)", image)), ElementsAre(3, 6, 2, 5, 1, 4));
}

TEST(Geometry, Warps) {
  for (const std::string& method : methods) {
    sweep(warp(shear, {23, 17}, method));
    sweep(warp(tilt, {17, 23}, method, {0.7}));
    sweep(warp({{1, 0, 2}, {0, 1, -1}}, {8, 8}, method, {1}));
    sweep(warp({{2, 0, 0}, {0, 6, 0}}, {20, 20}, method), {{9, 4}});
    sweep(rotate(33, true, method));
    sweep(rotate(-100.5, false, method));
  }
}

TEST(Geometry, APerspectiveMatrixHasAnyScaleAndMayCrossTheHorizon) {
  Rows tiny = tilt;
  for (Numbers& row : tiny) {
    for (double& number : row) number *= -1e-30;
  }
  sweep(warp(tiny, {17, 23}, "bilinear"), {{19, 14}});
  sweep(warp({{1, 0, 0}, {0, 1, 0}, {0.125, 0, 1}}, {17, 9}, "bilinear", {0.5}), {{19, 14}});
  sweep(warp({{1e-30, 0, 1e30}, {0, 1, 0}}, {5, 5}, "bilinear", {0.5}), {{19, 14}});
}

TEST(Geometry, WarpsStayAccurateFarFromTheOrigin) {
  for (const char* format : {"gray8", "gray16", "gray32f"}) {
    for (const int width : {9000, 70000}) {
      const Image image = test_image(width, 3, format);
      check(warp({{0.9871, 0.3, 0.37}, {1e-5, 1.1, -0.2}}, {width, 2}, "bilinear"), image);
      check(warp({{0.9871, 0.3, 0.37}, {1e-5, 1.1, -0.2}, {1e-7, 0, 1}}, {width, 1}, "bilinear"),
            image);
    }
  }
}

const Numbers called_matrix{1.125, 0.25, -0.75, 0.0625, 0.875, 1.25, 0x1p-7, -0x1p-8, 1};
const Rows called_rows{{1.125, 0.25, -0.75}, {0.0625, 0.875, 1.25}, {0x1p-7, -0x1p-8, 1}};

TEST(Geometry, AMatrixMayBeGivenAtTheCall) {
  sweep(written_as("warp_perspective($m, 23, 17)", warp(called_rows, {23, 17}, "bilinear")), sizes,
        {{"m", called_matrix}});
  const Definition affine = warp({called_rows[0], called_rows[1]}, {23, 17}, "bilinear");
  sweep(written_as("warp_affine($m, 23, 17)", affine), sizes,
        {{"m", std::span(called_matrix).first(6)}});
  const Numbers singular(6);
  const auto call = [&] {
    interpret(Pipeline::parse("warp_affine($m)"), test_image(4, 3, "gray8"), {{"m", singular}});
  };
  EXPECT_THAT(call, fails_with<UsageError>("has no inverse"));
}

TEST(Geometry, Remap) {
  const TemporaryFolder folder;
  for (const std::string& method : methods) sweep(remap(folder, method));
  const Image image = test_image(4, 3, "rgb8");
  save(image, folder / "three.npy");
  EXPECT_THAT([&] { interpret(Pipeline::parse("remap('three.npy')", folder.path()), image); },
              fails_with<UsageError>("the map is 4x3 rgb8, but it needs two channels"));
}

using GeometryOn = CheckedOnEveryDevice;
GASO_ON_EVERY_DEVICE(GeometryOn);

TEST_P(GeometryOn, PadsAndTurns) {
  check(pad(3, 8, 5, 1, {0}), "gray8", {131, 9});
  check(pad(16, 2, 70, 3, {0.1, 0.5, 1}), "rgb8");
  check(pad(40, 30, 2, 0, {}, "reflect101"), "gray32f");
  check(transpose(), "rgb8", {131, 70});
  check(rotate(90, true), "gray16");
  check(rotate(180, true), "rgba8");
  check(rotate(270, true), "rgbp32f");
  const Image image = test_image(37, 21, "rgb8");
  EXPECT_TRUE(identical(run("letterbox(24, 24, 0.447)", image),
                        filtered("resize(24, 14) | pad(0, 5, 0, 5, 0.447)", image)));
}

TEST_P(GeometryOn, AChainGivesWhatItsFiltersGiveInTurn) {
  for (const Names& steps :
       {Names{"gamma(2.2)", "rotate(90)", "pad(3, 1, 0, 2, 0.5)", "close(11, cross, zero)"},
        Names{"unsharp(1)", "rotate(20)", "harris", "threshold(0.0001)"}}) {
    const Image input = test_image(70, 33, "graya8+a");
    Image expected = filtered("", input);
    Pipeline chain;
    for (const std::string& step : steps) {
      expected = filtered(step, expected);
      chain = chain | Pipeline::parse(step);
    }
    EXPECT_TRUE(identical(run(chain, input), expected)) << chain.text();
  }
}

TEST_P(GeometryOn, Warps) {
  check(warp(shear, {50, 30}, "bilinear"), "rgb8");
  check(warp(shear, {50, 30}, "nearest", {1}), "gray16f");
  check(warp(tilt, {50, 30}, "bicubic", {0.7}), "gray32f");
  check(rotate(33, true), "rgba8+a");
  check(written_as("warp_perspective($m, 50, 30)", warp(called_rows, {50, 30}, "bilinear")),
        "gray16", {37, 21}, {{"m", called_matrix}});
  const TemporaryFolder folder;
  check(remap(folder, "bilinear"), "rgb8", {19, 14});
}

}  // namespace
}  // namespace gaso::test

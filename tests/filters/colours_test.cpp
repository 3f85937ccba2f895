// Tone curves, colour tables and compositing against their float64 definitions.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "filters/cube.hpp"
#include "gaso/io.hpp"
#include "support/files.hpp"
#include "sweep.hpp"

namespace gaso::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using Rgb = std::array<double, 3>;

const Names colour_formats{"rgb8", "bgra8", "rgbp16", "rgba16f", "bgr32f", "rgba8+a"};
const std::vector<Numbers> sepia{
    {0.393, 0.769, 0.189}, {0.349, 0.686, 0.168}, {0.272, 0.534, 0.131}};
const std::vector<Numbers> tenths{{0.1, 0.9, 0, 0}, {0, 1.3, -0.3, 0.1}, {0, 0, 0, 0.5}};

double level_at(const Image& image, int x, int y, int c) {
  return read_sample(image, x, y, c) / top_of(image.layout());
}

bool is_alpha(const Format& format, int c) {
  return format.has_alpha() && c == format.channel_count() - 1;
}

// Where red (0), green or blue is stored, and the other way round.
int place(const Format& format, int c) { return format.name().starts_with("bgr") ? 2 - c : c; }

Definition pointwise(const std::string& chain,
                     const std::function<double(const Image&, int, int, int)>& level,
                     bool is_for_rgb = false) {
  return {chain, [=](const Image& image) {
            const Layout& layout = image.layout();
            return each_sample(layout, [&](int x, int y, int c) {
              return is_alpha(layout.format, c) && (is_for_rgb || is_straight(layout))
                         ? read_sample(image, x, y, c)
                         : level(image, x, y, c) * top_of(layout);
            });
          }};
}

Definition levels(double black, double white, double gamma) {
  return pointwise(fmt::format("levels({}, {}, {})", black, white, gamma),
                   [=](const Image& image, int x, int y, int c) {
                     const double level = (level_at(image, x, y, c) - black) / (white - black);
                     return std::copysign(std::pow(std::abs(level), 1 / gamma), level);
                   });
}

Definition gamma_of(double g) { return written_as(fmt::format("gamma({})", g), levels(0, 1, g)); }

Definition threshold(double level) {
  return pointwise(fmt::format("threshold({})", level),
                   [=](const Image& image, int x, int y, int c) {
                     return level_at(image, x, y, c) > level ? 1 : 0;
                   });
}

Definition by_colour(const std::string& chain, const std::function<double(Rgb, int)>& level) {
  return pointwise(
      chain,
      [=](const Image& image, int x, int y, int c) {
        const Format& format = image.layout().format;
        const auto at = [&](int k) { return level_at(image, x, y, place(format, k)); };
        return level({at(0), at(1), at(2)}, place(format, c));
      },
      true);
}

Definition color_matrix(const std::vector<Numbers>& rows) {
  return by_colour(fmt::format("color_matrix({})", list_of(rows)), [=](Rgb rgb, int c) {
    const Numbers& row = rows[c];
    return row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2] + (row.size() == 4 ? row[3] : 0);
  });
}

// A table of noise, over a domain from `low` to `high`.
Definition lut3d(const TemporaryFolder& folder, int size, Rgb low = {0, 0, 0},
                 Rgb high = {1, 1, 1}) {
  const Numbers table = samples_of(test_image(size * size, size, "rgb32f"));
  std::string text = fmt::format("LUT_3D_SIZE {}\nDOMAIN_MIN {} {} {}\nDOMAIN_MAX {} {} {}\n", size,
                                 low[0], low[1], low[2], high[0], high[1], high[2]);
  for (std::size_t i = 0; i < table.size(); ++i)
    text += fmt::format("{}{}", table[i], i % 3 == 2 ? '\n' : ' ');
  const auto chain = fmt::format("lut3d('{}')", folder.write("noise.cube", text).string());
  return by_colour(chain, [=](Rgb rgb, int c) {
    std::array<int, 3> corner{};
    for (int k = 0; k < 3; ++k) {
      rgb[k] = std::clamp((rgb[k] - low[k]) / (high[k] - low[k]), 0.0, 1.0) * (size - 1);
      corner[k] = std::min(static_cast<int>(rgb[k]), size - 2);
      rgb[k] -= corner[k];
    }
    const auto entry = [&] {
      return table[((corner[2] * size + corner[1]) * size + corner[0]) * 3 + c];
    };
    std::array axes{0, 1, 2};
    std::ranges::sort(axes, [&](int a, int b) { return rgb[a] > rgb[b]; });
    double level = entry();
    for (const int axis : axes) {
      const double before = entry();
      ++corner[axis];
      level += rgb[axis] * (entry() - before);
    }
    return level;
  });
}

double mixed(const std::string& mode, double under, double over) {
  if (mode == "add") return under + over;
  if (mode == "multiply") return under * over;
  if (mode == "screen") return 1 - (1 - under) * (1 - over);
  return mode == "difference" ? std::abs(under - over) : over;
}

struct Composite {
  std::string other;  // A format for test_image.
  Size size{19, 14};
  int x = 0;
  int y = 0;
  double opacity = 1;
  std::string mode;  // Empty for an overlay.

  Expected expect(const Image& image) const {
    const Layout& layout = image.layout();
    const Format& format = layout.format;
    const Image top = test_image(size.width, size.height, other);
    const Format& top_format = top.layout().format;
    const bool gray = format.channel_count() < 3;
    const Numbers levels = convert(gray                    ? "graya32f"
                                   : place(format, 0) == 0 ? "rgba32f"
                                                           : "bgra32f")
                               .expect(top)
                               .samples;
    const bool independent = format.has_alpha() && top_format.has_alpha() && !is_straight(layout) &&
                             !is_straight(top.layout());
    const int channels = gray ? 2 : 4;
    return each_sample(layout, [&](int i, int j, int c) {
      if (i < x || j < y || i >= x + size.width || j >= y + size.height)
        return read_sample(image, i, j, c);
      const int first = ((j - y) * size.width + i - x) * channels;
      const double under = level_at(image, i, j, c);
      const double over = levels[first + c];
      const double above = opacity * (independent ? 1 : levels[first + channels - 1]);
      const double below =
          format.has_alpha() && !independent ? level_at(image, i, j, channels - 1) : 1;
      const double alpha = above + below - above * below;
      if (is_alpha(format, c) && !independent) return alpha * top_of(layout);
      const double sum = above * (1 - below) * over + above * below * mixed(mode, under, over) +
                         (1 - above) * below * under;
      return (alpha == 0 ? under : sum / alpha) * top_of(layout);
    });
  }
};

// Alpha is straight in a PNG and independent in an array.
Definition composite(const TemporaryFolder& folder, const Composite& how) {
  const std::string file = folder / (how.other.ends_with("+a") ? "other.png" : "other.npy");
  save(test_image(how.size.width, how.size.height, how.other), file);
  const std::string chain =
      how.mode.empty() ? fmt::format("overlay('{}', {}, {}, {})", file, how.x, how.y, how.opacity)
                       : fmt::format("blend('{}', {}, {})", file, how.opacity, how.mode);
  return {chain, [how](const Image& image) { return how.expect(image); }};
}

Numbers result_of(std::string_view chain, std::string_view format, const Numbers& row,
                  Variables variables = {}) {
  const Image image = image_of(layout_of(static_cast<int>(row.size()), 1, format), row);
  return samples_of(interpret(Pipeline::parse(chain), image, variables));
}

TEST(Colours, GammaAndLevels) {
  for (const double g : {0.01, 0.25, 0.45, 1.0, 2.0, 2.2, 100.0}) sweep(gamma_of(g), {{40, 30}});
  for (const double g : {0.7, 1.0, 2.2}) {
    sweep(levels(0.1, 0.9, g), {{40, 30}});
    sweep(levels(0.75, 0.25, g), {{40, 30}});
  }
  sweep(written_as("levels($b, $w, $g)", levels(0.125, 0.875, 1.5)), {{40, 30}},
        {{"b", 0.125}, {"w", 0.875}, {"g", 1.5}});
  EXPECT_THAT(result_of("gamma(2.2)", "gray16", {0, 65535}), ElementsAre(0, 65535));
  EXPECT_THAT(result_of("levels(0.2, 1, 5)", "gray16", {13107}), ElementsAre(0));
  EXPECT_THAT(result_of("gamma(2)", "gray32f", {-0.25, 0, 4}), ElementsAre(-0.5, 0, 2));
}

TEST(Colours, Threshold) {
  for (const double level : {0.0, 0.2, 0.5, 1.0}) sweep(threshold(level), {{40, 30}});
  EXPECT_THAT(result_of("threshold(0.2)", "gray8", {50, 51, 52}), ElementsAre(0, 0, 255));
  EXPECT_THAT(result_of("threshold($t)", "gray8", {50, 51, 52}, {{"t", 0.2}}),
              ElementsAre(0, 0, 255));
  EXPECT_THAT(result_of("threshold(0.5)", "gray32f", {NAN, 0.5, 7}), ElementsAre(0, 0, 1));
}

TEST(Colours, Matrices) {
  Numbers flat;
  for (const Numbers& row : tenths) flat.insert(flat.end(), row.begin(), row.end());
  for (const std::string& format : colour_formats) {
    const Image image = test_image(40, 30, format);
    check(color_matrix(sepia), image);
    check(color_matrix(tenths), image);
    check(written_as("color_matrix($m)", color_matrix(tenths)), image, {{"m", flat}});
  }
}

TEST(Colours, Tables) {
  const TemporaryFolder folder;
  for (const std::string& format : colour_formats) {
    const Image image = test_image(40, 30, format);
    for (const int size : {2, 5, 17}) check(lut3d(folder, size), image);
    check(lut3d(folder, 4, {0.1, -1, 0}, {0.9, 1, 2}), image);
  }
  const Image wild = image_of(layout_of(2, 1, "rgb32f"), {NAN, -INFINITY, -1, INFINITY, 2, 1e30});
  const Image tame = image_of(layout_of(2, 1, "rgb32f"), {0, 0, 0, 1, 1, 1});
  const Pipeline lookup = Pipeline::parse(lut3d(folder, 3).chain);
  EXPECT_TRUE(identical(interpret(lookup, wild), interpret(lookup, tame)));
}

const std::string cube_rows = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n";

TEST(Cube, ReadsWhatEditorsWrite) {
  const filters::ColourTable cube =
      filters::parse_cube(
          "# Made by hand\nTITLE \"A # look\"\n\n lut_3d_size\t2\nLUT_3D_INPUT_RANGE -0.5 2\n" +
              cube_rows + "+.5\xC2\xA0 -2.5E-1\t1. # last",
          "a.cube")
          .cube;
  EXPECT_EQ(cube.size, 2);
  EXPECT_THAT(cube.low, testing::Each(-0.5));
  EXPECT_THAT(cube.high, testing::Each(2));
  EXPECT_THAT(std::vector(cube.colours.begin() + 21, cube.colours.end()),
              ElementsAre(0.5, -0.25, 1));

  const TemporaryFolder folder;
  folder.write("a.cube", "\xEF\xBB\xBFLUT_3D_SIZE 2\r\n" + cube_rows + "1 1 1\r\n");
  const Image image = test_image(9, 8, "rgb8");
  EXPECT_TRUE(
      identical(interpret(Pipeline::parse("lut3d('a.cube')", folder.path()), image), image));
}

TEST(Cube, NamesEachMistake) {
  const std::string start = "LUT_3D_SIZE 2\n" + cube_rows;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "a.cube has no LUT_3D_SIZE"},
      {cube_rows, "a.cube:1: expected LUT_3D_SIZE before this"},
      {start, "has 7 rows, but LUT_3D_SIZE 2 needs 8"},
      {start + "1 1 1\n1 1 1", "a.cube:10: LUT_3D_SIZE 2 has 8 rows, and this is one more"},
      {start + "1 1", "a.cube:9: expected 3 numbers here, but there are 2"},
      {start + "1 1 1 1", "but there are 4"},
      {start + "0,5 1 1", "'0,5' is not a finite number"},
      {start + "nan 1 1", "'nan' is not a finite number"},
      {start + "1 1e39 1", "'1e39' is not a finite number"},
      {start + "LUT_3D_SIZE 2", "given twice"},
      {start + "1 1 1\nDOMAIN_MAX 1 0 1", "DOMAIN_MAX must be above DOMAIN_MIN"},
      {"LUT_3D_SIZE 1", "from 2 to 256, not 1"},
      {"LUT_3D_SIZE 2.5", "not 2.5"},
      {"LUT_3D_SIZE 1e10", "from 2 to 256"},
      {"LUT_1D_SIZE 16", "has 0 rows, but LUT_1D_SIZE 16 needs 16"},
      {"LUT_1D_SIZE 65537", "from 2 to 65536"},
      {"LUT_GAMMA 2", "'LUT_GAMMA' is not a keyword"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { filters::parse_cube(mistake.first, "a.cube"); }, fails_with(mistake.second));
  }
}

TEST(Composites, Overlay) {
  const TemporaryFolder folder;
  for (const char* other : {"gray8", "rgb32f", "rgba8", "rgba8+a", "graya16+a"}) {
    sweep(composite(folder, {other, {12, 9}, 3, 2}));
    sweep(composite(folder, {other, {30, 9}, -4, 8, 0.7}));
    sweep(composite(folder, {other, {2, 2}, 500, -500}), {{4, 3}});
  }
  const Definition placed = composite(folder, {"rgba8+a", {12, 9}, -2, 7, 0.25});
  sweep(
      written_as(fmt::format("overlay('{}', $x, $y, $o)", (folder / "other.png").string()), placed),
      sizes, {{"x", -2}, {"y", 7}, {"o", 0.25}});
}

TEST(Composites, Blend) {
  const TemporaryFolder folder;
  for (const char* mode : {"normal", "add", "multiply", "screen", "difference"}) {
    for (const char* other : {"gray16", "rgb8", "rgba8", "rgba8+a"}) {
      for (const double opacity : {0.3, 1.0}) {
        sweep(composite(folder, {.other = other, .opacity = opacity, .mode = mode}), {{19, 14}});
      }
    }
  }
  const Definition wrong = composite(folder, {.other = "rgb8", .mode = "normal"});
  EXPECT_THAT([&] { interpret(Pipeline::parse(wrong.chain), test_image(4, 3, "rgb8")); },
              fails_with<UsageError>("this image is 19x14, but the input is 4x3"));
}

TEST(Composites, AnOverlayLeavesTheRestUntouched) {
  const TemporaryFolder folder;
  save(image_of(layout_of(1, 1, "gray8"), {51}), folder / "dot.png");
  EXPECT_THAT(result_of(fmt::format("overlay('{}', 1, 0)", (folder / "dot.png").string()),
                        "gray32f", {INFINITY, 7, -3}),
              ElementsAre(INFINITY, DoubleNear(0.2, 1e-7), -3));
  save(image_of(layout_of(1, 1, "gray32f"), {INFINITY}), folder / "dot.npy");
  EXPECT_THAT(result_of(fmt::format("overlay('{}', 1, 0)", (folder / "dot.npy").string()), "gray8",
                        {5, 6, 7}),
              ElementsAre(5, 255, 7));
}

using ColoursOn = CheckedOnEveryDevice;
GASO_ON_EVERY_DEVICE(ColoursOn);

TEST_P(ColoursOn, Tone) {
  check(gamma_of(2.2), "rgba8");
  check(levels(0.1, 0.9, 0.7), "rgb16f");
  check(written_as("levels($b, 1)", levels(0.125, 1, 1)), "gray16", {37, 21}, {{"b", 0.125}});
  check(threshold(0.5), "gray8", {131, 9});
  check(color_matrix(tenths), "bgra8");
  const TemporaryFolder folder;
  check(lut3d(folder, 17), "rgb8");
  check(lut3d(folder, 5), "rgbp32f");
}

TEST_P(ColoursOn, Composites) {
  const TemporaryFolder folder;
  check(composite(folder, {"rgba8+a", {12, 9}, 30, -2, 0.8}), "rgb8");
  const Definition placed = composite(folder, {"rgba8+a", {12, 9}, -2, 7});
  check(written_as(fmt::format("overlay('{}', $x, $y)", (folder / "other.png").string()), placed),
        "rgba16+a", {37, 21}, {{"x", -2}, {"y", 7}});
  check(composite(folder, {.other = "rgb8", .opacity = 0.5, .mode = "screen"}), "bgr32f", {19, 14});
}

}  // namespace
}  // namespace gaso::test

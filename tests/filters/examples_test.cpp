// Small inputs whose right answers can be worked out by hand, many from other tools' bug reports.
#include <cmath>

#include "reference.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

Image row_of(std::string_view format, const Numbers& samples) {
  const int width = static_cast<int>(samples.size()) / Format::parse(format).channel_count();
  return image_of(layout_of(width, 1, format), samples);
}

Image with_straight_alpha(Image image) {
  image.tags().alpha = Alpha::straight;
  return image;
}

Image flat_yuv(const Layout& layout, const Numbers& yuv) {
  Image image(layout);
  for (int c = 0; c < 3; ++c) {
    const Size size = channel_size(layout, c);
    for (int i = 0; i < size.width * size.height; ++i) {
      write_sample(image, i % size.width, i / size.width, c, 0, yuv[c]);
    }
  }
  return image;
}

Numbers result_of(std::string_view chain, const Image& image) {
  return samples_of(filtered(chain, image));
}

Size size_after(std::string_view chain, int width, int height) {
  const Layout layout = filtered(chain, test_image(width, height, "gray8")).layout();
  return {layout.width, layout.height};
}

using Cases = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Cases);

TEST_P(Cases, PixelCentresAreAtHalves) {
  EXPECT_THAT(samples_of(run("resize(4, 1, bilinear)", row_of("gray8", {0, 100}))),
              ElementsAre(0, 25, 75, 100));
  EXPECT_THAT(
      samples_of(run("resize(1, 4, bilinear)", image_of(layout_of(1, 2, "gray8"), {0, 100}))),
      ElementsAre(0, 25, 75, 100));
  EXPECT_THAT(samples_of(run("resize(1, 1, nearest)", row_of("gray8", {10, 20, 90}))),
              ElementsAre(20));
}

TEST_P(Cases, ShrinkingDoesNotAlias) {
  Numbers stripes(140);
  for (std::size_t x = 1; x < stripes.size(); x += 2) stripes[x] = 255;
  for (const char* chain : {"resize(20, 1)", "resize(20, 1, bilinear)", "resize(20, 1, lanczos)"}) {
    const Numbers result = samples_of(run(chain, row_of("gray8", stripes)));
    EXPECT_THAT(Numbers(result.begin() + 3, result.end() - 3), Each(DoubleNear(127.5, 3))) << chain;
  }
}

TEST_P(Cases, MedianKeepsAConstantInTheCorners) {
  EXPECT_THAT(samples_of(run("median(3)", image_of(layout_of(5, 4, "gray8"), Numbers(20, 200)))),
              Each(200));
}

TEST_P(Cases, TransparentBlackDoesNotDarkenWhite) {
  Numbers samples(48);
  std::fill_n(samples.begin(), 24, 255);
  const Image image = with_straight_alpha(row_of("rgba8", samples));
  for (const char* chain : {"resize(31, 1, lanczos)", "resize(5, 1)", "gaussian(1)", "box(3)"}) {
    const Numbers result = samples_of(run(chain, image));
    int partly_visible = 0;
    for (std::size_t i = 0; i < result.size(); i += 4) {
      if (result[i + 3] == 0) continue;
      partly_visible += result[i + 3] < 255 ? 1 : 0;
      EXPECT_THAT(Numbers(&result[i], &result[i + 3]), Each(255)) << chain;
    }
    EXPECT_GT(partly_visible, 0) << chain;
  }
}

TEST_P(Cases, OddYuvIsRedInTheLastRowAndColumn) {
  for (const char* format : {"nv12", "yuv420p"}) {
    for (const char* chain : {"convert(rgb8)", "convert(rgb8, chroma=nearest)"}) {
      const Numbers rgb = samples_of(run(chain, flat_yuv(layout_of(5, 5, format), {81, 90, 240})));
      ASSERT_EQ(rgb.size(), 75);
      for (std::size_t i = 0; i < rgb.size(); ++i) EXPECT_EQ(rgb[i], i % 3 == 0 ? 254 : 0) << i;
    }
  }
}

TEST_P(Cases, BordersAndRoundingApplyAtEveryFilter) {
  EXPECT_THAT(samples_of(run("box(3) | box(3)", row_of("gray8", {90, 0, 0, 0}))),
              ElementsAre(50, 30, 10, 0));
}

TEST_P(Cases, CropsAndFlipsMovePixels) {
  const Image image =
      image_of(layout_of(3, 2, "gray8", 2), {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const auto moved = [&](std::string_view chain) { return samples_of(run(chain, image)); };
  EXPECT_THAT(moved("crop(1, 1, 2, 1)"), ElementsAre(5, 6, 11, 12));
  EXPECT_THAT(moved("flip(x)"), ElementsAre(3, 2, 1, 6, 5, 4, 9, 8, 7, 12, 11, 10));
  EXPECT_THAT(moved("flip(y)"), ElementsAre(4, 5, 6, 1, 2, 3, 10, 11, 12, 7, 8, 9));
  EXPECT_THAT(moved("flip(both) | crop(0, 0, 2, 1) | invert"), ElementsAre(249, 250, 243, 244));
}

TEST_P(Cases, VariablesStandForNumbers) {
  const Image image = row_of("graya8", {51, 102});
  const std::array mean{0.1, 0.2};
  const std::array deviation{0.5, 0.25};
  EXPECT_THAT(samples_of(run("normalize($m, $s)", image, {{"m", mean}, {"s", deviation}})),
              ElementsAre(DoubleNear(0.2, 1e-6), DoubleNear(0.8, 1e-6)));
  EXPECT_THAT(samples_of(run("convolve([[2]], offset=$o)", image, {{"o", -0.2}})),
              ElementsAre(51, 153));
}

TEST(Examples, EmptyImagesAreRefused) {
  std::array<std::byte, 16> memory{};
  for (const Size size : {Size{0, 4}, {4, 0}}) {
    const ConstView view{layout_of(size.width, size.height, "gray8"), {{{memory.data(), 4}}}};
    EXPECT_THAT([&] { interpret(Pipeline::parse("box(3)"), view); },
                fails_with<UsageError>("width and height must each be from 1"));
  }
}

TEST(Examples, EachBorder) {
  const auto shifted = [](const std::string& border) {
    return result_of("convolve([[1, 0, 0, 0, 0]], border=" + border + ")",
                     row_of("gray8", {1, 2, 3}));
  };
  EXPECT_THAT(shifted("clamp"), ElementsAre(1, 1, 1));
  EXPECT_THAT(shifted("symmetric"), ElementsAre(2, 1, 1));
  EXPECT_THAT(shifted("reflect101"), ElementsAre(3, 2, 1));
  EXPECT_THAT(shifted("wrap"), ElementsAre(2, 3, 1));
  EXPECT_THAT(shifted("zero"), ElementsAre(0, 0, 1));
}

TEST(Examples, ColourIsUnweightedWhereAlphaSumsToZero) {
  const Image clear = with_straight_alpha(row_of("graya8", {30, 0, 60, 0, 120, 0}));
  EXPECT_THAT(result_of("box(3)", clear), ElementsAre(40, 0, 70, 0, 100, 0));
  // -255 + 3 * 85 - 0 cancels.
  const Image edge = with_straight_alpha(row_of("graya8", {10, 255, 50, 85, 20, 0}));
  EXPECT_EQ(result_of("convolve([[-1, 3, -1]])", edge)[2], 120);
}

TEST(Examples, AnOpaqueImageGetsTheColoursOfOneWithoutAlpha) {
  const Image rgb = test_image(12, 9, "rgb8");
  const Image rgba = with_straight_alpha(filtered("convert(rgba8)", rgb));
  for (const std::string chain :
       {"box(5)", "convolve([[-1, 0, 1]], offset=0.5)", "convolve([[2]])"}) {
    EXPECT_TRUE(identical(filtered(chain, rgba), filtered(chain + " | convert(rgba8)", rgb)))
        << chain;
  }
}

TEST(Examples, DecimalTapsThatCancelAreNotDividedByTheirRoundingError) {
  EXPECT_THAT(result_of("separable([0.1, 0.2, -0.3])", row_of("gray32f", {1, 0, 0})),
              Each(DoubleNear(0, 1e-7)));
}

TEST(Examples, FiltersThatChangeNothing) {
  const Image image = test_image(7, 5, "rgba16+a");
  for (const char* chain : {"", "box(1)", "gaussian(0)", "gaussian(2, radius=0)", "median(1)",
                            "resize(7, 5)", "resize(scale=1)", "crop(0, 0, 7, 5)", "cast(u16)",
                            "cast(f32) | cast(u16)", "invert | invert", "assume"}) {
    const Image result = filtered(chain, image);
    EXPECT_TRUE(identical(result, image)) << chain;
    EXPECT_EQ(result.layout().tags, image.layout().tags) << chain;
  }
}

TEST(Examples, SizesThatFollowTheAspectRatio) {
  EXPECT_EQ(size_after("resize(-1, 20)", 45, 31), (Size{29, 20}));
  EXPECT_EQ(size_after("resize(-2, 20)", 45, 31), (Size{30, 20}));
  EXPECT_EQ(size_after("resize(30, -1)", 45, 31), (Size{30, 21}));
  EXPECT_EQ(size_after("resize(30, -2)", 45, 31), (Size{30, 20}));
  EXPECT_EQ(size_after("resize(2, -1)", 45, 1), (Size{2, 1}));
  EXPECT_EQ(size_after("resize(short=15)", 45, 31), (Size{21, 15}));
  EXPECT_EQ(size_after("resize(short=15)", 31, 45), (Size{15, 21}));
  EXPECT_EQ(size_after("resize(scale=0.5)", 45, 31), (Size{23, 16}));
  EXPECT_EQ(size_after("resize(scale=0.001)", 45, 31), (Size{1, 1}));
}

TEST(Examples, CenterCropRoundsItsCornerToEven) {
  const Image image = row_of("gray8", {0, 1, 2, 3, 4, 5});
  EXPECT_EQ(result_of("center_crop(5, 1)", image).front(), 0);
  EXPECT_EQ(result_of("center_crop(4, 1)", image).front(), 1);
  EXPECT_EQ(result_of("center_crop(3, 1)", image).front(), 2);
  EXPECT_EQ(result_of("center_crop(1, 1)", image).front(), 2);
}

TEST(Examples, CastRescalesRoundsAndSaturates) {
  EXPECT_THAT(result_of("cast(u16)", row_of("gray8", {0, 1, 255})), ElementsAre(0, 257, 65535));
  EXPECT_THAT(result_of("cast(f32)", row_of("gray8", {0, 255})), ElementsAre(0, 1));
  EXPECT_THAT(result_of("cast(u8)", row_of("gray16", {128, 129, 65535})), ElementsAre(0, 1, 255));
  EXPECT_THAT(result_of("cast(u8)", row_of("gray32f", {-1, 0.5, 2, NAN, INFINITY})),
              ElementsAre(0, 128, 255, 0, 255));
  EXPECT_THAT(result_of("cast(f16)", row_of("gray32f", {-3, 70000})), ElementsAre(-3, INFINITY));
}

TEST(Examples, InvertLeavesOnlyOpacityAlone) {
  EXPECT_THAT(result_of("assume(alpha=straight) | invert", row_of("rgba8", {0, 55, 255, 7})),
              ElementsAre(255, 200, 0, 7));
  EXPECT_THAT(result_of("convert(rgba8) | invert", row_of("gray8", {55})),
              ElementsAre(200, 200, 200, 255));
  EXPECT_THAT(result_of("invert", row_of("graya16", {1, 7})), ElementsAre(65534, 65528));
  EXPECT_THAT(result_of("invert", row_of("rgb16f", {0.25, 2, 1})), ElementsAre(0.75, -1, 0));
}

TEST(Examples, NominalBlackAndWhiteAreExact) {
  for (const auto& [format, code] : {std::pair{"nv12", 1.0}, {"yuv422p10", 4}, {"p010", 256}}) {
    for (const double level : {0, 1}) {
      const Numbers yuv{(16 + 219 * level) * code, 128 * code, 128 * code};
      EXPECT_THAT(result_of("convert(rgb32f)", flat_yuv(layout_of(2, 2, format), yuv)),
                  Each(level));
    }
  }
}

TEST(Examples, TheMatrixIsGuessedFromTheSizeUnlessGiven) {
  const Numbers red_in_709{63, 102, 240};
  const auto red = [&](std::string_view chain, int width) {
    return result_of(chain, flat_yuv(layout_of(width, 2, "nv12"), red_in_709)).front();
  };
  EXPECT_EQ(red("convert(rgb8)", 1280), 255);
  EXPECT_EQ(red("convert(rgb8)", 1278), 233);
  EXPECT_EQ(red("convert(rgb8, matrix=bt709)", 2), 255);
  EXPECT_EQ(red("assume(matrix=bt709) | convert(rgb8)", 2), 255);
  EXPECT_EQ(red("convert(rgb8, bt601, full)", 2), 220);
}

TEST(Examples, AssumeAndPlanarChangeOnlyLabels) {
  const Image image = test_image(3, 2, "rgba8");
  const Image result = filtered("assume(alpha=straight, order=bgr) | planar", image);
  EXPECT_EQ(result.layout().format.name(), "bgrap8");
  EXPECT_EQ(result.layout().tags.alpha, Alpha::straight);
  EXPECT_EQ(samples_of(result), samples_of(image));

  const Image yuv = test_image(5, 3, "nv12");
  const Image relabelled = filtered("assume(matrix=bt2020, range=full, siting=top_left)", yuv);
  EXPECT_TRUE(identical(relabelled, yuv));
  EXPECT_EQ(relabelled.layout().tags,
            (Tags{.matrix = Matrix::bt2020, .range = Range::full, .siting = Siting::top_left}));
}

}  // namespace
}  // namespace gaso::test

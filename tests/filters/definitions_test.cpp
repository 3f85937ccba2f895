// The blurs, the median, resizing and conversions against their float64 definitions.
#include <fmt/format.h>

#include "engine/build_graph.hpp"
#include "sweep.hpp"

namespace gaso::test {
namespace {

const Names resize_methods{"nearest", "bilinear", "bicubic", "lanczos", "area"};

const std::vector<Numbers> sharpen{{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}};
const std::vector<Numbers> sobel_weights{{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

// Unequal, lopsided, whole, and here and there negative.
Numbers ramp(int count, int seed = 0) {
  Numbers taps(count);
  for (int k = 0; k < count; ++k) taps[k] = (k * 7 + seed * 5) % 11 - 1;
  return taps;
}

std::vector<Numbers> ramps(int width, int height) {
  std::vector<Numbers> rows(height);
  for (int row = 0; row < height; ++row) rows[row] = ramp(width, row);
  return rows;
}

TEST(Definitions, Box) {
  for (const std::string& border : borders) {
    for (const int size : {1, 3, 7, 41}) sweep(box(size, border));
    sweep(box(3, border, true));
  }
}

TEST(Definitions, BoxesWhoseSumsPass32Bits) {
  for (const int size : {127, 129, 183, 401}) {
    sweep(box(size, "wrap"), {{9, 8}});
    sweep(box(size, "reflect101", true), {{9, 8}});
  }
  for (const char* format : {"gray8", "gray16", "gray32f"}) {
    check(box(8193), test_image(5, 4, format));
  }
}

TEST(Definitions, Separable) {
  for (const std::string& border : borders) {
    for (const Numbers& taps :
         {Numbers{1, 4, 6, 4, 1}, {-1, 3, -1}, {-1, 0, 1}, {0.31, 0.5, 0.123}}) {
      sweep(separable(taps, border));
    }
  }
  for (const Numbers& taps : {Numbers{1, 8, 28, 56, 70, 56, 28, 8, 1},
                              {-2, -4, -2},
                              {0.25, 0.5, 0.25},
                              {0, 0, 1},
                              {0, 0, 0},
                              {0},
                              {7},
                              {1, 0, 1},
                              ramp(33),
                              ramp(75)}) {
    sweep(separable(taps, "symmetric"));
  }
}

TEST(Definitions, WholeTapsStayExactWhenLargeOnesCancel) {
  // On a gentle slope the results are in range, though the terms are far beyond 32 bits.
  Numbers slope;
  for (int y = 0; y < 9; ++y) {
    for (int x = 0; x < 12; ++x) slope.push_back(60000 + 3 * x + 5 * y + (x * x) % 3);
  }
  const Image image = image_of(layout_of(12, 9, "gray16"), slope);
  for (const Numbers& taps : {Numbers{-100, 201, -100}, {-1000, 2203, -1000}, {-300, 600, -300}}) {
    check(separable(taps), image);
  }
}

TEST(Definitions, Gaussian) {
  for (const std::string& border : borders) {
    for (const double sigma : {0.3, 1.5, 6.0}) sweep(gaussian(sigma, border));
  }
  sweep(gaussian(3, "clamp", 2));
  sweep(gaussian(1, "clamp", 30));
  sweep(gaussian(300), {{4, 3}});
}

TEST(Definitions, Convolve) {
  for (const std::string& border : borders) {
    sweep(convolve(sharpen, 1, 0, border));
    sweep(convolve(sobel_weights, 8, 0.5, border));
    sweep(convolve(ramps(5, 3), 61, 0, border));
    sweep(convolve(ramps(11, 11), 480, 0, border), {{2, 3}, {13, 12}});
  }
  sweep(convolve({{0.123, 0.5, 0.377}}, 1.01, -0.125));
  sweep(convolve({{1}, {2}, {3}}, -6, 1));
  sweep(convolve({{2}}, 3));
  sweep(convolve({ramp(41)}, 170));
  sweep(convolve(ramps(35, 3), 400), {{9, 8}});
  sweep(convolve({{70001, 1, 50001}}, 120003));
}

TEST(Definitions, Median) {
  for (const std::string& border : borders) sweep(median(3, border));
  for (const int size : {1, 5, 7, 9}) sweep(median(size, "symmetric"), {{2, 3}, {12, 11}});
  check(median(5), test_image(90, 60, "gray8"));
  for (const std::string& border : borders) check(median(11, border), test_image(14, 5, "rgb8"));
  sweep(median(11, "symmetric"), {{4, 3}});
  check(median(35), test_image(6, 5, "gray16"));
}

TEST(Definitions, Resize) {
  for (const std::string& method : resize_methods) {
    for (const Size to : {Size{1, 1}, {6, 4}, {7, 12}, {18, 5}, {27, 36}, {41, 13}}) {
      sweep(resize(to.width, to.height, method), {{1, 1}, {2, 3}, {18, 12}});
    }
    sweep(resize(7, 5, method, false), {{23, 17}});
  }
}

TEST(Definitions, ResizeBySimpleFractionsRoundsHalvesUp) {
  for (const std::string& method : resize_methods) {
    for (const int height : {25, 40, 50, 90}) {
      for (const bool antialias : {false, true}) {
        check(resize(48, height, method, antialias), test_image(48, 60, "gray8"));
      }
    }
  }
}

TEST(Definitions, ResizeByLargeFactors) {
  for (const std::string& method : resize_methods) {
    sweep(resize(3, 2, method), {{150, 7}, {5, 131}});
    check(resize(1, 1, method), test_image(40000, 1, "gray32f"));
    check(resize(2, 1, method), test_image(600, 300, "gray16"));
  }
}

TEST(Definitions, ResizeFromWideToTallNeedsNoHugeImageBetween) {
  for (const std::string& method : resize_methods) sweep(resize(3, 20, method), {{24, 2}});
  const graph::Graph graph = engine::build_graph(Pipeline::parse("resize(2, 50000)"),
                                                 layout_of(50000, 2, "gray8"), DiskCache());
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    EXPECT_LE(std::int64_t{graph[id].size.width} * graph[id].size.height, 100000);
  }
}

TEST(Definitions, ResizeRoundsTrueHalvesUp) {
  // A sixth of these means are halves, and their weights are thirds.
  check(resize(60, 20, "area"), test_image(90, 40, "gray8"));
  check(resize(60, 20, "area"), test_image(90, 40, "gray16"));
  check(resize(20, 20, "area"), test_image(60, 40, "gray8"));
  check(resize(90, 40, "bilinear"), test_image(30, 20, "gray8"));
}

TEST(Definitions, ConvertBetweenGrayAndRgb) {
  for (const char* channels : {"gray", "graya", "rgb", "bgr", "rgba", "bgra", "rgbp"}) {
    for (const char* type : {"8", "16", "16f", "32f"}) {
      sweep(convert(fmt::format("{}{}", channels, type)), {{19, 14}});
    }
  }
}

TEST(Definitions, ConvertFromYuv) {
  for (const char* from : {"nv12", "nv16", "nv24", "p010", "p212", "p016", "yuv420p", "yuv422p10",
                           "yuv444p16", "yuv420p9", "yuv420p32f"}) {
    for (const Size size : {Size{1, 1}, {5, 5}, {16, 10}}) {
      Image image = test_image(size.width, size.height, from);
      for (int variant = 0; variant < 18; ++variant) {
        image.tags() = {.matrix = static_cast<Matrix>(1 + variant % 3),
                        .range = variant / 3 % 2 == 0 ? Range::limited : Range::full,
                        .siting = static_cast<Siting>(variant / 6)};
        for (const char* to : {"rgb8", "bgra16", "rgbp32f", "graya8"}) check(convert(to), image);
        check(convert("rgb32f", "nearest"), image);
      }
    }
  }
  check(convert("rgb16f"), test_image(40, 30, "nv12"));
  check(convert("rgb8"), test_image(40, 30, "yuv420p16f"));
}

TEST(Definitions, Normalize) {
  sweep(normalize({0.45}, {0.225}), {{40, 30}});
  sweep(normalize({0.5}, {-0.001}), {{40, 30}});
  for (const char* format : {"rgb8", "bgr16", "rgb16f", "rgbp32f"}) {
    check(normalize({0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}), test_image(40, 30, format));
  }
  check(normalize({0.5}, {1e-6}), image_of(layout_of(2, 1, "gray32f"), {0.5, 0.5000001}));
}

TEST(Definitions, BlursAndResizesKeepAConstant) {
  for (const char* chain :
       {"box(5)", "box(3, down)", "box(601, down)", "separable([1,4,6,4,1], wrap)", "gaussian(2)",
        "gaussian(200)", "resize(31, 4)", "resize(5, 29, lanczos)", "resize(4, 4, area)",
        "resize(1, 3, area)", "resize(20, 2, bilinear, false)"}) {
    for (const auto& [format, value] : {std::pair{"graya8", 255.0},
                                        {"graya8", 77},
                                        {"graya16", 65535},
                                        {"graya16", 12345},
                                        {"graya16f", 0.300048828125}}) {
      for (const Alpha alpha : {Alpha::independent, Alpha::straight}) {
        Image image = image_of(layout_of(11, 9, format), Numbers(198, value));
        image.tags().alpha = alpha;
        EXPECT_THAT(samples_of(interpret(Pipeline::parse(chain), image)), testing::Each(value))
            << chain << " on " << format;
      }
    }
    const Image image = image_of(layout_of(11, 9, "gray32f"), Numbers(99, 0.3));
    EXPECT_THAT(samples_of(interpret(Pipeline::parse(chain), image)),
                testing::Each(testing::DoubleNear(0.3, 3e-7)))
        << chain;
  }
}

using DefinitionsOn = CheckedOnEveryDevice;
GASO_ON_EVERY_DEVICE(DefinitionsOn);

TEST_P(DefinitionsOn, Blurs) {
  for (const std::string& border : borders) {
    check(box(5, border), "rgb8");
    check(gaussian(2, border), "gray32f", {3, 2});
  }
  check(box(3, "clamp", true), "gray8", {131, 9});
  check(box(3), "rgba8+a");
  check(box(3), "graya16+a");
  check(box(183, "wrap"), "gray16");
  check(separable({1, 4, 6, 4, 1}), "rgba8");
  check(separable({-1, 3, -1}, "reflect101"), "gray16");
  check(gaussian(1), "rgba16f+a");
  check(gaussian(7, "symmetric"), "rgb8");
  check(gaussian(100), "gray32f", {1, 5});
}

TEST_P(DefinitionsOn, Convolve) {
  check(convolve(sharpen), "rgb8");
  check(convolve(sobel_weights, 8, 0.5, "zero"), "rgba8+a");
  check(convolve(ramps(11, 11), 480, 0, "wrap"), "gray16");
  check(convolve({{0.123, 0.5, 0.377}}), "graya16f");
}

TEST_P(DefinitionsOn, Median) {
  check(median(3), "gray8", {131, 9});
  check(median(3, "zero"), "rgb16");
  check(median(5, "reflect101"), "gray32f");
  check(median(15), "rgb8", {70, 20});
  check(median(35, "wrap"), "gray16", {70, 9});
  check(median(11, "zero"), "graya16f");
  check(median(11, "symmetric"), "gray32f");
}

TEST_P(DefinitionsOn, Resize) {
  for (const std::string& method : resize_methods) {
    check(resize(15, 8, method), "rgb8");
    check(resize(74, 30, method), "gray32f");
  }
  check(resize(18, 7, "area"), "gray8", {36, 21});
  check(resize(20, 30, "bicubic"), "rgba8+a");
  check(resize(3, 2, "lanczos"), "gray16");
  check(resize(9, 50, "bicubic"), "rgb8");
  check(resize(5, 4, "bilinear"), "graya16f", {1, 1});
}

TEST_P(DefinitionsOn, ConvertAndNormalize) {
  check(convert("rgb8"), "nv12");
  check(convert("rgbp32f", "nearest"), "yuv420p");
  check(convert("bgra16"), "p010");
  check(convert("rgb16f"), "yuv422p10");
  check(convert("gray8"), "bgr8");
  check(convert("rgba16f"), "gray16");
  check(convert("rgb8"), "rgba16");
  check(normalize({0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}), "rgb8");
  check(normalize({0.45}, {0.225}), "gray16f");
}

}  // namespace
}  // namespace gaso::test

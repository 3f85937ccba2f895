// Filters on YUV, against float64 definitions of each plane.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sweep.hpp"
#include "yuv_reference.hpp"

namespace gaso::test {
namespace {

const Names yuv_formats{"nv12",      "yuv420p", "yuv422p",    "yuv444p",   "p010",
                        "yuv422p10", "p416",    "yuv420p16f", "yuv420p32f"};
constexpr int siting_count = 6;

Layout tagged(Size size, std::string_view format, const Tags& tags) {
  Layout layout = layout_of(size.width, size.height, format);
  layout.tags = tags;
  return layout;
}

// Noise in every plane, but mild enough that all of it is a colour of RGB.
Image mild_noise(const Layout& layout) {
  const Image noise = noise_image(layout_of(layout.width, layout.height, "rgb32f"), 7);
  return yuv_image(layout, [&](int x, int y, int c) {
    const double value = read_sample(noise, x, y, c) - 0.5;
    return c == 0 ? 0.5 + 0.4 * value : 0.3 * value;
  });
}

testing::AssertionResult has_colour(const Image& yuv, const Triple& rgb, double slack = 0.05) {
  const Triple levels = yuv_of(rgb, yuv.layout().tags.matrix);
  return has_levels(yuv, [&](int, int, int c) { return levels[c]; }, slack);
}

testing::AssertionResult meets_by_plane(const Image& result, const Image& input,
                                        const Definition& luma, const Definition& chroma) {
  const std::array planes{luma.expect(channel_of(input, 0)), chroma.expect(channel_of(input, 1)),
                          chroma.expect(channel_of(input, 2))};
  return has_levels(result, [&](int x, int y, int c) {
    return planes[c].samples.at(y * planes[c].layout.width + x);
  });
}

// The weights of `across` and `down` as one matrix.
Definition product(const Numbers& across, const Numbers& down, const std::string& border) {
  std::vector<Numbers> rows;
  double total = 0;
  for (const double weight : down) {
    for (double& entry : rows.emplace_back(across)) total += entry *= weight;
  }
  return convolve(rows, total, 0, border);
}

Numbers bell(double sigma) {
  Numbers taps;
  const int reach = static_cast<int>(std::ceil(3 * sigma));
  for (int k = -reach; k <= reach; ++k) taps.push_back(std::exp(-k * k / (2 * sigma * sigma)));
  return taps;
}

TEST(Yuv, BlursAreScaledToEachPlane) {
  for (const std::string& format : yuv_formats) {
    const Image image = test_image(13, 9, format);
    const Channels channels = image.layout().format.channels;
    for (const std::string border : {"clamp", "zero"}) {
      const auto check = [&](const Definition& luma, const Numbers& full, const Numbers& half) {
        const Definition chroma = product(channels == Channels::yuv444 ? full : half,
                                          channels == Channels::yuv420 ? half : full, border);
        EXPECT_TRUE(meets_by_plane(filtered(luma.chain, image), image, luma, chroma)) << luma.chain;
      };
      check(gaussian(1.2, border), bell(1.2), bell(0.6));
      check(box(5, border), Numbers(5, 1), Numbers(3, 1));
      check(separable({1, 4, 6, 4, 1}, border), {1, 4, 6, 4, 1}, {3, 10, 3});
      check(product({-1, 4, 1}, {-1, 4, 1}, border), {-1, 4, 1}, {-0.5, 4, 0.5});
    }
  }
}

TEST(Yuv, RanksAreScaledToEachPlane) {
  for (const char* format : {"nv12", "p010", "yuv420p32f"}) {
    const Image image = test_image(13, 9, format);
    for (const char* border : {"clamp", "zero"}) {
      const Definition luma = median(5, border);
      EXPECT_TRUE(meets_by_plane(filtered(luma.chain, image), image, luma, median(3, border)));
    }
  }
  // One sample of 4:2:2 grows by two pixels each way: one sample across, and two down.
  const auto spot = [](int reach_x, int reach_y) -> Levels {
    return [=](int x, int y, int c) {
      return c > 0 && std::abs(x - 3) <= reach_x && std::abs(y - 4) <= reach_y ? 0.25 : 0;
    };
  };
  const Image image = yuv_image(layout_of(14, 9, "yuv422p"), spot(0, 0));
  EXPECT_TRUE(has_levels(filtered("dilate(5)", image), spot(1, 2)));
}

TEST(Yuv, LevelsRunFromNominalBlackToWhite) {
  for (const std::string& format : yuv_formats) {
    for (const Range range : {Range::limited, Range::full}) {
      SCOPED_TRACE(format);
      const Layout layout = tagged({5, 3}, format, {.range = range});
      const Image black = flat_colour(layout, {0, 0, 0});
      const Image teal = flat_colour(layout, {0.2, 0.6, 0.6});
      EXPECT_TRUE(has_colour(filtered("invert", black), {1, 1, 1}));
      EXPECT_TRUE(has_colour(filtered("invert", teal), {0.8, 0.4, 0.4}, 0.6));
      EXPECT_TRUE(has_colour(filtered("threshold(0.4)", teal), {0, 1, 1}));
      EXPECT_TRUE(has_colour(filtered("levels(-1, 1)", black), {0.5, 0.5, 0.5}));
      EXPECT_TRUE(
          has_colour(filtered("convolve([[1, 0, -1]], offset=0.3)", teal), {0.3, 0.3, 0.3}));
      EXPECT_TRUE(has_colour(filtered("separable([1, -2, 1])", teal), {0, 0, 0}));
      EXPECT_TRUE(has_colour(filtered("sobel", teal), {0, 0, 0}));
      for (const char* chain : {"pad(1, 2, 3, 4)", "pad(2, 2, 0, 0, border=zero)", "rotate(30)",
                                "letterbox(9, 9)", "erode(3, border=zero)", "box(3, down, zero)"}) {
        EXPECT_TRUE(has_colour(filtered(chain, black), {0, 0, 0})) << chain;
      }
      EXPECT_TRUE(
          has_colour(filtered("pad(4, 4, 0, 0, [1, 0, 0]) | crop(0, 0, 4, 4)", teal), {1, 0, 0}));
      EXPECT_TRUE(has_colour(
          filtered("pad(4, 4, 0, 0, $f) | crop(0, 0, 2, 2)", teal, {{"f", Numbers{0, 0, 1}}}),
          {0, 0, 1}));
    }
  }
}

TEST(Yuv, ThresholdsOfDifferenceAreLevels) {
  // The blur of this step differs from it by 0.3 of its height at most.
  const Image step = yuv_image(layout_of(8, 2, "yuv420p10"), [](int x, int, int c) {
    return c == 0 ? (x < 4 ? 0.25 : 0.75) : 0;
  });
  EXPECT_TRUE(identical(filtered("unsharp(1, threshold=0.16)", step), step));
  EXPECT_FALSE(identical(filtered("unsharp(1, threshold=0.14)", step), step));
  EXPECT_TRUE(identical(filtered("bilateral(2, 0.05)", step), step));
  EXPECT_NEAR(level_of(filtered("sobel", step), 3, 0, 0), 2, 1e-5);
}

TEST(Yuv, SaturatesAtItsDepth) {
  for (const auto& [format, top] : {std::pair{"yuv420p10", 1023}, {"p012", 65520}}) {
    for (const char* chain : {"unsharp(2, 5)", "resize(40, 30, lanczos)"}) {
      EXPECT_EQ(std::ranges::max(samples_of(filtered(chain, test_image(20, 15, format)))), top);
    }
  }
}

// Every plane holds one slope, so chroma is in its place if it still equals the luma there.
TEST(Yuv, GeometryIsTrueToSiting) {
  const Numbers numbers{0.9, 0.3, -4, -0.3, 0.9, 3};
  const Variable matrix{"m", numbers};
  for (const char* chain : {"resize(61, 50)",
                            "resize(15, 13)",
                            "resize(16, 14, lanczos)",
                            "crop(1, 3, 20, 21)",
                            "crop(2, 4, 21, 20)",
                            "center_crop(22, 23)",
                            "pad(1, 1, 0, 0)",
                            "pad(2, 0, 1, 1)",
                            "flip(x)",
                            "flip(y)",
                            "flip(both)",
                            "transpose",
                            "rotate(90)",
                            "rotate(180)",
                            "rotate(-90)",
                            "rotate(90, false)",
                            "rotate(5, false)",
                            "letterbox(48, 44)",
                            "warp_affine([[1.5, 0.2, -8], [0, 1.25, -2]])",
                            "warp_affine($m)",
                            "warp_perspective([[1.2, 0, 0], [0, 1.2, 0], [0.001, 0, 1]])",
                            "convert(yuv420p32f, siting=top)",
                            "convert(yuv422p32f)",
                            "convert(yuv444p32f)",
                            "convert(rgb32f) | convert(yuv420p32f)"}) {
    for (int variant = 0; variant < siting_count + 2; ++variant) {
      const Layout layout = tagged(variant % 3 == 1 ? Size{33, 29} : Size{32, 28},
                                   variant < siting_count ? "yuv420p32f" : "yuv422p32f",
                                   {.siting = static_cast<Siting>(variant % siting_count)});
      constexpr double slope = 0.001;
      const Image image = yuv_image(layout, [&](int x, int y, int c) {
        const double place =
            place_of_sample(layout, c, 0, x) + 2 * place_of_sample(layout, c, 1, y);
        return (c == 0 ? 0.5 : 0) + slope * place;
      });
      const bool varies = std::string_view(chain).ends_with("$m)");
      const Image result = filtered(chain, image, Variables(&matrix, varies ? 1 : 0));
      const Layout& to = result.layout();
      const int x = channel_size(to, 1).width / 2;
      const int y = channel_size(to, 1).height / 2;
      double luma = 0;
      for (const double half : {0.0, 0.5}) {
        luma += level_of(result, static_cast<int>(place_of_sample(to, 1, 0, x) + half),
                         static_cast<int>(place_of_sample(to, 1, 1, y) + half), 0);
      }
      EXPECT_NEAR(level_of(result, x, y, 1) / slope, (luma / 2 - 0.5) / slope, 0.15)
          << chain << ", variant " << variant;
    }
  }
}

TEST(Yuv, ResizesEachPlaneAndAnySize) {
  for (const char* method : {"nearest", "bilinear", "bicubic", "lanczos", "area"}) {
    for (const char* format : {"nv12", "p010", "yuv420p16f"}) {
      Image image = test_image(20, 12, format);
      image.tags().siting = Siting::center;
      for (const Size to : {Size{10, 6}, {32, 8}}) {
        const Definition luma = resize(to.width, to.height, method);
        EXPECT_TRUE(meets_by_plane(filtered(luma.chain, image), image, luma,
                                   resize(to.width / 2, to.height / 2, method)));
      }
    }
    for (int siting = 0; siting < siting_count; ++siting) {
      for (const auto& [from, to] : {std::pair{1, 6}, {9, 1}, {40, 3}, {5, 6}, {6, 5}}) {
        const Image flat = flat_colour(
            tagged({from, from}, "nv12", {.siting = static_cast<Siting>(siting)}), {1, 0, 0});
        const std::string chain = fmt::format("resize({0}, {0}, {1}, false)", to, method);
        EXPECT_TRUE(has_colour(filtered(chain, flat), {1, 0, 0})) << chain;
      }
    }
  }
}

TEST(Yuv, MovesWholeSamplesWithoutLoss) {
  for (const std::string& format : yuv_formats) {
    const Image image = test_image(12, 10, format);
    for (const char* chain : {"flip(y) | flip(y)", "pad(2, 4, 6, 2) | crop(2, 4, 12, 10)",
                              "warp_affine([[1, 0, 0], [0, 1, 0]])", "median(1)", "gaussian(0)"}) {
      EXPECT_TRUE(identical(filtered(chain, image), image)) << chain << " on " << format;
    }
  }
  Image centred = test_image(12, 10, "nv12");
  centred.tags().siting = Siting::center;
  EXPECT_TRUE(identical(filtered("rotate(90) | transpose | flip(x)", centred), centred));
}

TEST(Yuv, RefusesACentreThatIsTooLarge) {
  EXPECT_THAT([] { interpret(Pipeline::parse("center_crop(10, 4)"), test_image(8, 8, "nv12")); },
              fails_with<UsageError>("width can be at most 8"));
}

TEST(Yuv, VariablesGiveWhatConstantsGive) {
  struct Case {
    const char* chain;  // With {} for the argument.
    double value;
  };
  for (const char* format : {"p010", "yuv422p"}) {
    const Image image = test_image(13, 10, format);
    for (const Case& given : {Case{"crop({}, 2, 7, 5)", 4},
                              {"crop(2, {}, 7, 5)", 3},
                              {"gaussian({}, 5)", 1.5},
                              {"unsharp(1, threshold={})", 0.1},
                              {"convolve([[1, 0, -1]], offset={})", 0.4},
                              {"bilateral(2, {})", 0.3}}) {
      const auto chain = [&](const auto& text) {
        return fmt::format(fmt::runtime(given.chain), text);
      };
      const Image constant = filtered(chain(given.value), image);
      EXPECT_TRUE(has_levels(
          filtered(chain("$v"), image, {{"v", given.value}}),
          [&](int x, int y, int c) { return level_of(constant, x, y, c); }, 0.6))
          << given.chain;
    }
  }
}

TEST(Yuv, ComesFromRgb) {
  for (const std::string& format : yuv_formats) {
    for (const char* from : {"rgb8", "bgra16", "gray8", "rgbp32f"}) {
      const Image image = test_image(7, 5, from);
      const Image rgb = filtered("convert(rgb32f)", image);
      for (const char* tags :
           {"bt601, full, siting=center", "bt709, limited", "bt2020, siting=top_left"}) {
        const Image result = filtered(fmt::format("convert({}, {})", format, tags), image);
        const Layout& to = result.layout();
        // A tent that reaches 2 pixels from a sample on a pixel, and 1½ from one between two.
        const auto weight = [&](int c, int axis, int index, int pixel) {
          const double place = place_of_sample(to, c, axis, index);
          const double distance = std::abs(place - pixel);
          if (place_of_sample(to, c, axis, 1) == 1) return distance == 0 ? 1.0 : 0.0;
          return distance == 0.5 ? 0.5 : distance > 1 ? 0 : 0.5 - distance / 4;
        };
        EXPECT_TRUE(has_levels(result,
                               [&](int x, int y, int c) {
                                 Triple mean{};
                                 for (int i = 0; i < 9 * 7 * 3; ++i) {
                                   const int column = i / 3 % 9 - 1;
                                   const int row = i / 27 - 1;
                                   mean[i % 3] += weight(c, 0, x, column) * weight(c, 1, y, row) *
                                                  sample_at(rgb, column, row, i % 3, "clamp");
                                 }
                                 return yuv_of(mean, to.tags.matrix)[c];
                               }))
            << from << ", " << tags;
      }
    }
  }
  EXPECT_EQ(filtered("convert(nv12)", test_image(1280, 2, "rgb8")).layout().tags.matrix,
            Matrix::bt709);
  EXPECT_EQ(filtered("convert(rgb8) | resize(4, 4) | convert(nv12)", test_image(1280, 2, "nv12"))
                .layout()
                .tags.matrix,
            Matrix::bt709);
}

TEST(Yuv, ChangesDepthRangeAndMatrix) {
  const Image white = flat_colour(layout_of(2, 2, "nv12"), {1, 1, 1});
  EXPECT_EQ(read_sample(filtered("convert(yuv420p10)", white), 0, 0, 0), 940);
  EXPECT_EQ(read_sample(filtered("cast(u16)", white), 0, 0, 0), 235 * 256);
  EXPECT_EQ(read_sample(filtered("convert(p010) | planar", white), 0, 0, 1), 512);
  for (const char* from : {"yuv444p", "p410", "yuv444p32f"}) {
    const Image image = test_image(9, 7, from);
    for (const char* to :
         {"nv24", "yuv444p12, range=full", "yuv444p16f", "yuv444p10, bt2020, full"}) {
      const Image result = filtered(fmt::format("convert({})", to), image);
      EXPECT_TRUE(
          has_levels(result,
                     [&](int x, int y, int c) {
                       const Triple before{level_of(image, x, y, 0), level_of(image, x, y, 1),
                                           level_of(image, x, y, 2)};
                       return yuv_of(rgb_of(before, Matrix::bt601), result.layout().tags.matrix)[c];
                     }))
          << from << " to " << to;
    }
  }
}

TEST(Yuv, PointFiltersLeaveChromaSharp) {
  for (const char* format : {"nv12", "yuv422p10", "yuv444p16"}) {
    const Image image = mild_noise(layout_of(11, 7, format));
    for (const char* chain :
         {"expr('c')", "gamma(1)", "color_matrix([[1,0,0], [0,1,0], [0,0,1]])"}) {
      EXPECT_TRUE(identical(filtered(chain, image), image)) << chain << " on " << format;
    }
  }
}

using YuvCases = OnEveryDevice;
GASO_ON_EVERY_DEVICE(YuvCases);

TEST_P(YuvCases, RedIsUnchangedByAFilterThatChangesNothing) {
  const Tags tags{.matrix = Matrix::bt709, .range = Range::limited, .transfer = Transfer::bt1886};
  const Image red = flat_colour(tagged({5, 5}, "yuv420p", tags), {1, 0, 0});
  ASSERT_THAT(samples_of(red), testing::IsSupersetOf({63, 102, 240}));
  for (const char* chain : {"expr('c')", "gaussian(1)", "convert(rgb8) | convert(yuv420p)"}) {
    const Image result = run(chain, red);
    EXPECT_TRUE(identical(result, red)) << chain;
    EXPECT_EQ(result.layout().tags, tags) << chain;
  }
}

TEST_P(YuvCases, ColourEdgesStayOnLumaEdgesWhenResized) {
  // A bar centred on pixel 32, which is also where chroma sample 16 lies.
  const Image bar = yuv_image(layout_of(64, 4, "yuv420p16"), [](int x, int, int c) {
    return std::abs((c == 0 ? x : 2 * x) - 32) <= 8 ? 0.4 : 0;
  });
  for (const int width : {256, 24}) {
    const Image result = run(fmt::format("resize({}, 4, bilinear)", width), bar);
    const auto centre = [&](int c) {
      double moment = 0;
      double mass = 0;
      for (int x = 0; x < channel_size(result.layout(), c).width; ++x) {
        mass += level_of(result, x, 0, c);
        moment += level_of(result, x, 0, c) * place_of_sample(result.layout(), c, 0, x);
      }
      return moment / mass;
    };
    EXPECT_NEAR(centre(1), centre(0), 0.03);
  }
}

using YuvBackEnds = OnEveryDevice;
GASO_ON_EVERY_BACK_END(YuvBackEnds);

TEST_P(YuvBackEnds, AgreeWithTheInterpreter) {
  for (const auto& [chain, format] : std::vector<std::pair<const char*, const char*>>{
           {"resize(90, 23) | unsharp(1)", "yuv420p"},
           {"crop(3, 1, 120, 30) | resize(70, 40, lanczos) | unsharp(0.6)", "p010"},
           {"flip(x) | pad(1, 2, 3, 4) | median(3)", "nv12"},
           {"rotate(90) | erode(3) | box(3, border=zero)", "yuv422p10"},
           {"rotate(10) | gamma(2)", "yuv420p16f"},
           {"convert(nv12) | convert(yuv422p10, bt2020, full)", "rgb8"}}) {
    const Image image = test_image(131, 37, format);
    EXPECT_TRUE(identical(run(chain, image), filtered(chain, image))) << chain;
  }
}

}  // namespace
}  // namespace gaso::test

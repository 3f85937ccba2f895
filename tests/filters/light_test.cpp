// Transfer curves, tone mapping and dither against the standards' equations in float64.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "gaso/filters.hpp"
#include "sweep.hpp"
#include "yuv_reference.hpp"

namespace gaso::test {
namespace {

const Names curves{"srgb", "bt1886", "pq", "hlg"};

constexpr double m1 = 0.1593017578125;
constexpr double m2 = 78.84375;
constexpr double c1 = 0.8359375;
constexpr double c2 = 18.8515625;
constexpr double c3 = 18.6875;
constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 0.28466892;
constexpr double hlg_c = 0.55991073;

double light_of(const std::string& curve, double e) {
  if (curve == "bt1886") return std::pow(e, 2.4);
  if (curve == "srgb") return e <= 0.04045 ? e / 12.92 : std::pow((e + 0.055) / 1.055, 2.4);
  if (curve == "hlg") return e <= 0.5 ? e * e / 3 : (std::exp((e - hlg_c) / hlg_a) + hlg_b) / 12;
  const double p = std::pow(e, 1 / m2);
  return std::pow(std::max(p - c1, 0.0) / (c2 - c3 * p), 1 / m1);
}

double signal_of(const std::string& curve, double l) {
  if (curve == "bt1886") return std::pow(l, 1 / 2.4);
  if (curve == "srgb") return l <= 0.0031308 ? 12.92 * l : 1.055 * std::pow(l, 1 / 2.4) - 0.055;
  if (curve == "hlg")
    return l <= 1.0 / 12 ? std::sqrt(3 * l) : hlg_a * std::log(12 * l - hlg_b) + hlg_c;
  return std::pow((c1 + c2 * std::pow(l, m1)) / (1 + c3 * std::pow(l, m1)), m2);
}

Expected each_level(const Image& image, SampleType type, const std::function<double(double)>& f) {
  Layout layout = image.layout();
  layout.format.type = type;
  return each_sample(layout, [&](int x, int y, int c) {
    const double level = read_sample(image, x, y, c) / top_of(image.layout());
    const bool alpha = layout.format.has_alpha() && c + 1 == layout.format.channel_count();
    return (alpha ? level : f(level)) * top_of(layout);
  });
}

Definition linearized(const std::string& curve) {
  return {fmt::format("assume(transfer={}) | linearize", curve), [=](const Image& image) {
            return each_level(image, SampleType::f32, [&](double e) { return light_of(curve, e); });
          }};
}

Definition delinearized(const std::string& curve) {
  return {fmt::format("delinearize({})", curve), [=](const Image& image) {
            return each_level(image, image.layout().format.type,
                              [&](double l) { return signal_of(curve, l); });
          }};
}

// In nits, as BT.2390 writes it.
double eetf(double nits, double peak) {
  const double top = signal_of("pq", peak / 10000);
  const double most = signal_of("pq", 0.0203) / top;
  const double knee = 1.5 * most - 0.5;
  const double e = signal_of("pq", std::min(nits, peak) / 10000) / top;
  if (e < knee) return nits;
  const double t = (e - knee) / (1 - knee);
  const double p = (2 * t * t * t - 3 * t * t + 1) * knee +
                   (t * t * t - 2 * t * t + t) * (1 - knee) + (-2 * t * t * t + 3 * t * t) * most;
  return 10000 * light_of("pq", p * top);
}

// Linear, with SDR's white at 1.
Triple sdr_light(Triple rgb, const std::string& curve, double peak) {
  for (double& level : rgb) level = light_of(curve, level);
  const double scene = 0.2627 * rgb[0] + 0.678 * rgb[1] + 0.0593 * rgb[2];
  const double gain =
      curve == "pq" ? 10000 : peak * std::pow(scene, 0.2 + 0.42 * std::log10(peak / 1000));
  // The inverse of BT.2087's matrix.
  Triple nits{gain * (1.660491002 * rgb[0] - 0.587641139 * rgb[1] - 0.072849863 * rgb[2]),
              gain * (-0.124550475 * rgb[0] + 1.132899897 * rgb[1] - 0.008349423 * rgb[2]),
              gain * (-0.018150763 * rgb[0] - 0.100578898 * rgb[1] + 1.118729661 * rgb[2])};
  const double before = yuv_of(nits, Matrix::bt709)[0];
  for (double& light : nits) light = std::max(light, 0.0);
  const double after = yuv_of(nits, Matrix::bt709)[0];
  for (double& light : nits) light *= before / after;
  const double largest = std::ranges::max(nits);
  for (double& light : nits) light = light * eetf(largest, peak) / largest / 203;
  return nits;
}

Image every_level(std::string_view format, int count) {
  Numbers samples(count);
  std::iota(samples.begin(), samples.end(), 0);
  const Layout layout = layout_of(count, 1, format);
  for (double& sample : samples) sample *= top_of(layout) / (count - 1);
  return image_of(layout, samples);
}

double mean_of(const Image& image, int channel) {
  const Size size = channel_size(image.layout(), channel);
  double sum = 0;
  for (int i = 0; i < size.width * size.height; ++i) {
    sum += read_sample(image, i % size.width, i / size.width, channel);
  }
  return sum / (size.width * size.height);
}

TEST(Curves, MeetTheStandards) {
  for (const std::string& curve : curves) {
    for (const Definition& definition : {linearized(curve), delinearized(curve)}) {
      sweep(definition, {{19, 14}});
      check(definition, every_level("gray32f", 2001));
    }
  }
}

TEST(Curves, ComeBackToEverySampleAndTheirTag) {
  for (const std::string& curve : curves) {
    const Image image =
        filtered(fmt::format("assume(transfer={})", curve), every_level("gray16", 4370));
    const Image result = filtered("delinearize | cast(u16)", filtered("linearize", image));
    EXPECT_TRUE(identical(result, image)) << curve;
    EXPECT_EQ(result.layout().tags, image.layout().tags) << curve;
  }
}

TEST(Curves, AreGuessedAndChecked) {
  const Image gray = image_of(layout_of(2, 1, "gray32f"), {-0.5, 2});
  EXPECT_THAT(
      samples_of(filtered("linearize", gray)),
      testing::Pointwise(testing::DoubleNear(1e-5), {-light_of("srgb", 0.5), light_of("srgb", 2)}));
  const Image video =
      filtered("linearize", flat_colour(layout_of(2, 2, "yuv420p32f"), {0.5, 0.5, 0.5}));
  EXPECT_EQ(video.layout().format.name(), "rgb32f");
  EXPECT_NEAR(read_sample(video, 0, 0, 1), light_of("bt1886", 0.5), 1e-6);
  EXPECT_TRUE(identical(filtered("linearize", video), video));
  EXPECT_THAT([&] { filtered("assume(transfer=pq) | delinearize", gray); },
              fails_with<UsageError>("put linearize before it"));
  EXPECT_THAT([&] { filtered("tonemap", gray); }, fails_with<UsageError>("assume(transfer=pq)"));
}

TEST(Curves, HaveTypedFunctions) {
  EXPECT_EQ((assume({.transfer = Transfer::pq, .primaries = Primaries::display_p3}) | linearize() |
             delinearize(Transfer::hlg) | tonemap(600) | dither(8))
                .text(),
            "assume(transfer=pq, primaries=display_p3) | linearize | delinearize(transfer=hlg) | "
            "tonemap(600) | dither(8)");
  EXPECT_EQ((gaso::convert(Format::parse("nv12"), {.siting = Siting::top}) | delinearize()).text(),
            "convert(nv12, siting=top) | delinearize");
}

using Light = CheckedOnEveryDevice;
GASO_ON_EVERY_DEVICE(Light);

TEST_P(Light, CurvesMeetTheStandards) {
  check(linearized("srgb"), "rgba8");
  check(linearized("pq"), "gray16");
  check(delinearized("hlg"), "gray32f");
}

TEST_P(Light, TonemapFollowsBt2390) {
  for (const auto& [curve, peak] : {std::pair{"pq", 4000.0}, {"hlg", 1000.0}}) {
    const Image image = test_image(37, 21, "rgb32f");
    // Compared as light, since BT.1886 has no bound on its slope at black.
    const Image result =
        run(fmt::format("assume(transfer={}) | tonemap({}) | linearize", curve, peak), image);
    EXPECT_TRUE(meets(result, each_sample(image.layout(),
                                          [&, curve = curve, peak = peak](int x, int y, int c) {
                                            const Triple rgb{read_sample(image, x, y, 0),
                                                             read_sample(image, x, y, 1),
                                                             read_sample(image, x, y, 2)};
                                            return sdr_light(rgb, curve, peak)[c];
                                          })))
        << curve;
  }
}

TEST_P(Light, TonemapTakesHdrVideoByItsTags) {
  Layout layout = layout_of(6, 4, "yuv420p10");
  layout.tags = {.matrix = Matrix::bt2020, .transfer = Transfer::pq, .peak = 1000};
  const Image image = flat_colour(layout, {0.7, 0.6, 0.5});
  const Image result = run("tonemap", image);
  EXPECT_EQ(result.layout().tags, (Tags{.matrix = Matrix::bt709,
                                        .range = Range::limited,
                                        .transfer = Transfer::bt1886,
                                        .primaries = Primaries::bt709}));
  const Triple before{level_of(image, 0, 0, 0), level_of(image, 0, 0, 1), level_of(image, 0, 0, 2)};
  Triple rgb = sdr_light(rgb_of(before, Matrix::bt2020), "pq", 1000);
  for (double& level : rgb) level = signal_of("bt1886", level);
  EXPECT_TRUE(has_levels(result, [&](int, int, int c) { return yuv_of(rgb, Matrix::bt709)[c]; }));
}

TEST_P(Light, TonemapOfVideoIsWithinALevelAtEveryBrightness) {
  Layout layout = layout_of(512, 8, "yuv444p12");
  layout.tags = {.matrix = Matrix::bt2020, .transfer = Transfer::pq};
  const Image image = yuv_image(layout, [](int x, int y, int c) {
    const Triple rgb{x / 511.0, x / 511.0 * (1 - y * 0.004), x / 511.0 * (1 - y % 3 * 0.01)};
    return yuv_of(rgb, Matrix::bt2020)[c];
  });
  for (const double peak : {300.0, 406.0, 1000.0, 10000.0}) {
    const auto wanted = [&](int x, int y, int c) {
      Triple rgb =
          rgb_of({level_of(image, x, y, 0), level_of(image, x, y, 1), level_of(image, x, y, 2)},
                 Matrix::bt2020);
      for (double& level : rgb) level = std::clamp(level, 0.0, 1.0);
      rgb = sdr_light(rgb, "pq", peak);
      for (double& level : rgb) level = signal_of("bt1886", level);
      return yuv_of(rgb, Matrix::bt709)[c];
    };
    EXPECT_TRUE(has_levels(run(fmt::format("tonemap({})", peak), image), wanted, 0.5)) << peak;
  }
}

TEST(Tonemap, RisesFromBlackToWhiteAndLeavesSdrAlone) {
  for (const char* chain : {"assume(transfer=pq) | tonemap", "assume(transfer=hlg) | tonemap",
                            "assume(transfer=pq) | tonemap(203)"}) {
    const Numbers levels = samples_of(filtered(chain, every_level("gray8", 256)));
    EXPECT_TRUE(std::ranges::is_sorted(levels)) << chain;
    EXPECT_EQ(levels.front(), 0) << chain;
    EXPECT_EQ(levels.back(), 255) << chain;
  }
  const Image image = test_image(9, 7, "bgra8");
  EXPECT_TRUE(identical(filtered("assume(transfer=bt1886) | tonemap", image), image));
  EXPECT_TRUE(identical(filtered("assume(transfer=hlg) | linearize | tonemap | cast(u8)", image),
                        filtered("assume(transfer=hlg) | cast(f32) | tonemap | cast(u8)", image)));
  const Image exact = filtered("assume(transfer=hlg) | cast(f32) | tonemap", image);
  EXPECT_TRUE(meets(filtered("assume(transfer=hlg) | tonemap", image),
                    each_sample(image.layout(), [&](int x, int y, int c) {
                      return 255 * read_sample(exact, x, y, c);
                    })));
}

TEST_P(Light, DitherOfFlat514HasAMeanOf128AndAHalf) {
  for (const char* format : {"yuv420p10", "p010"}) {
    const Image flat = yuv_image(layout_of(36, 20, format),
                                 [](int, int, int c) { return c == 0 ? (514 - 64) / 876.0 : 0; });
    const Image result = run("dither(8)", flat);
    EXPECT_EQ(result.layout().format.type, SampleType::u8);
    EXPECT_EQ(mean_of(result, 0), 128.5);
    EXPECT_EQ(mean_of(result, 1), 128);
  }
}

TEST(Dither, KeepsTheMeanAtAnyDepth) {
  for (const int bits : {1, 5, 8, 10, 11, 16}) {
    const std::string chain = fmt::format("dither({})", bits);
    for (const double level : {0.0, 0.1234, 0.5, 0.77, 1.0}) {
      const Image result =
          filtered(chain, image_of(layout_of(16, 16, "gray32f"), Numbers(256, level)));
      const double top = top_of(result.layout());
      const double step = top / ((1 << bits) - 1);
      EXPECT_NEAR(mean_of(result, 0), level * top, step / 256 + (step == 1 ? 0 : 0.5)) << chain;
      const Numbers samples = samples_of(result);
      EXPECT_LE(std::set(samples.begin(), samples.end()).size(), 2U) << chain;
    }
    if (bits < 8) continue;
    const Image video =
        filtered(chain, flat_colour(layout_of(32, 32, "yuv420p32f"), {0.3, 0.3, 0.3}));
    const int depth = bits == 11 ? 12 : bits;
    EXPECT_NEAR(mean_of(video, 0), (16 + 219 * 0.3) * (1 << (depth - 8)), 0.01) << chain;
  }
  for (const auto& [format, chain] :
       {std::pair{"rgba8", "dither(8)"}, {"rgb16", "dither(16)"}, {"p010", "dither(10)"}}) {
    const Image image = test_image(20, 20, format);
    EXPECT_TRUE(identical(filtered(chain, image), image)) << format;
  }
}

}  // namespace
}  // namespace gaso::test

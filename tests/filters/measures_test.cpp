// histogram, stats and integral against their definitions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reference.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;
using testing::Pointwise;

Numbers channel_of(const Image& image, int channel, int frame) {
  const Size size = channel_size(image.layout(), channel);
  Numbers samples;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      samples.push_back(read_sample(image, x, y, channel, frame));
  }
  return samples;
}

// The rows for every channel of every frame, one after another.
Numbers rows_for(const Image& image, const std::function<Numbers(const Numbers&)>& row_for) {
  Numbers rows;
  for (int frame = 0; frame < image.layout().frames; ++frame) {
    for (int c = 0; c < image.layout().format.channel_count(); ++c) {
      std::ranges::copy(row_for(channel_of(image, c, frame)), std::back_inserter(rows));
    }
  }
  return rows;
}

Numbers histogram_of(const Numbers& samples, int bins, double range) {
  Numbers counts(bins);
  for (const double sample : samples) {
    ++counts[std::min(static_cast<int>(sample * bins / range), bins - 1)];
  }
  return counts;
}

Numbers stats_of(const Numbers& samples) {
  long double sum = 0;
  long double squares = 0;
  for (const double sample : samples) sum += sample;
  const long double mean = sum / samples.size();
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {std::ranges::min(samples), std::ranges::max(samples), static_cast<double>(mean),
          static_cast<double>(std::sqrt(squares / samples.size()))};
}

Numbers integral_of(const Image& image) {
  const Layout& layout = image.layout();
  const std::size_t pixel = layout.format.channel_count();
  const std::size_t row = pixel * layout.width;
  Numbers sums = samples_of(image);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += i % row >= pixel ? sums[i - pixel] : 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] += i / row % layout.height > 0 ? sums[i - row] : 0;
  }
  return sums;
}

using Measures = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Measures);

TEST_P(Measures, HistogramsCountEachChannelOfEachFrame) {
  const std::vector<std::tuple<const char*, int, double>> cases{
      {"gray8", 256, 256},   {"rgb8", 256, 256},       {"rgba8", 10, 256},
      {"graya8", 1000, 256}, {"rgbp8", 1, 256},        {"gray16", 65536, 65536},
      {"rgb16", 256, 65536}, {"gray16", 60001, 65536}, {"rgba16f", 256, 1},
      {"gray32f", 100, 1},   {"nv12", 256, 256},       {"yuv420p10", 1024, 1024},
      {"p010", 64, 65536}};
  for (const auto& [format, bins, range] : cases) {
    SCOPED_TRACE(fmt::format("{} in {} bins", format, bins));
    const Image image = noise_image(layout_of(131, 37, format, 2));
    const Image result = run(fmt::format("histogram({})", bins), image);
    const Layout wanted{
        bins, image.layout().format.channel_count(), {Channels::gray, SampleType::u64}, 2};
    EXPECT_EQ(result.layout(), wanted);
    EXPECT_EQ(samples_of(result),
              rows_for(image, [count = bins, top = range](const Numbers& samples) {
                return histogram_of(samples, count, top);
              }));
  }
}

TEST_P(Measures, HistogramsOfFloatsHoldBothEndsAndNothingBeyond) {
  const Numbers samples{0, -0.0, 1, 0.7F, -1e-9, 1.001, NAN, INFINITY, 0.5};
  EXPECT_THAT(samples_of(run("histogram(10)", image_of(layout_of(9, 1, "gray32f"), samples))),
              ElementsAre(2, 0, 0, 0, 0, 1, 1, 0, 0, 1));
}

TEST_P(Measures, StatsAreThoseOfTheStoredNumbers) {
  for (const char* format : {"gray8", "rgb8", "rgba8", "graya16", "rgb16", "rgb16f", "gray32f",
                             "rgbap32f", "nv12", "yuv420p10"}) {
    for (const Size size : {Size{1, 1}, {1031, 35}}) {
      const Image image = noise_image(layout_of(size.width, size.height, format, 2));
      const double tolerance = 1e-13 * top_of(image.layout());
      EXPECT_THAT(samples_of(run("stats", image)),
                  Pointwise(DoubleNear(tolerance), rows_for(image, stats_of)))
          << describe(image.layout());
    }
  }
}

TEST_P(Measures, ASmallDeviationSurvivesALargeMean) {
  Numbers samples(std::size_t{200} * 50, 1e7);
  const Layout layout = layout_of(200, 50, "gray32f");
  EXPECT_THAT(samples_of(run("stats", image_of(layout, samples))), ElementsAre(1e7, 1e7, 1e7, 0));
  for (std::size_t i = 0; i < samples.size(); i += 2) samples[i] += 1;
  EXPECT_THAT(samples_of(run("stats", image_of(layout, samples))),
              ElementsAre(1e7, 1e7 + 1, 1e7 + 0.5, 0.5));
}

TEST_P(Measures, StatsPassOnNanAndInfinity) {
  const auto stats = [](const Numbers& samples) {
    return samples_of(run("stats", image_of(layout_of(3, 1, "gray32f"), samples)));
  };
  EXPECT_THAT(stats({1, NAN, 2}), Each(IsNan()));
  EXPECT_THAT(stats({NAN, 1, 2}), Each(IsNan()));
  EXPECT_THAT(stats({INFINITY, -1, 2}), ElementsAre(-1, INFINITY, INFINITY, IsNan()));
  EXPECT_THAT(stats({1, -INFINITY, INFINITY}), ElementsAre(-INFINITY, INFINITY, IsNan(), IsNan()));
}

// The samples of noise are multiples of 2^-24, so these sums are exact in any order.
TEST_P(Measures, IntegralsIncludeTheirOwnPixel) {
  for (const char* format : {"gray8", "rgb8", "rgbap16", "graya16f", "rgb32f"}) {
    for (const Size size : {Size{1, 1}, {1100, 3}, {131, 130}}) {
      const Image image = noise_image(layout_of(size.width, size.height, format, 2));
      const Image result = run("integral", image);
      const bool floats = is_float(image.layout().format.type);
      EXPECT_EQ(result.layout().format.type, floats ? SampleType::f64 : SampleType::u64);
      EXPECT_TRUE(samples_of(result) == integral_of(image)) << describe(image.layout());
    }
  }
}

TEST_P(Measures, FloatSumsDoNotDependOnThePacking) {
  const Image image = run("cast(f32) | gamma(0.1)", noise_image(layout_of(300, 70, "rgb16")));
  for (const std::string chain : {"stats", "integral"}) {
    EXPECT_TRUE(samples_of(run(chain, image)) == samples_of(run("planar | " + chain, image)));
  }
}

TEST(Arrays, EndAChain) {
  const Image image = test_image(4, 4, "gray8");
  EXPECT_THAT([&] { interpret(Pipeline::parse("stats | invert"), image); },
              fails_with<UsageError>("must come last"));
  EXPECT_THAT([&] { interpret(Pipeline(), interpret(Pipeline::parse("integral"), image)); },
              fails_with<UsageError>("u8, u16, f16 or f32"));
  EXPECT_THAT([&] { interpret(Pipeline::parse("integral"), test_image(4, 4, "nv12")); },
              fails_with<UsageError>("put convert(gray8)"));
}

using LargeMeasures = OnEveryDevice;
GASO_ON_EVERY_BACK_END(LargeMeasures);

TEST_P(LargeMeasures, CountMoreThanTwoBillionSamples) {
  const Layout layout = layout_of(65536, 32772, "gray8");
  const double count = 65536.0 * 32772;
  Image image(layout);
  std::memset(image.view().planes[0].data, 200, packed_size(layout));
  write_sample(image, layout.width - 1, layout.height - 1, 0, 0, 0);
  const Numbers counts = samples_of(run("histogram", image));
  EXPECT_EQ(counts[0], 1);
  EXPECT_EQ(counts[200], count - 1);
  EXPECT_THAT(samples_of(run("stats", image)),
              ElementsAre(0, 200, 200 * (count - 1) / count,
                          DoubleNear(200 * std::sqrt(count - 1) / count, 1e-15)));
}

}  // namespace
}  // namespace gaso::test

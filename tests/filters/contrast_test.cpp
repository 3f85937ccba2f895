// equalize, clahe and threshold(otsu) against their definitions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using testing::ElementsAre;

int bin_at(const Image& image, int x, int y, int c, int bins) {
  const double level = sample_at(image, x, y, c, "reflect101") / top_of(image.layout());
  const double position = std::clamp(level, 0.0, 1.0) * (bins - 1) + 0.5;
  return static_cast<int>(static_cast<float>(position));  // Near an edge, f32 decides.
}

Numbers counts_in(const Image& image, int c, int bins, Size tile, int column = 0, int row = 0) {
  Numbers counts(bins);
  for (int y = row * tile.height; y < (row + 1) * tile.height; ++y) {
    for (int x = column * tile.width; x < (column + 1) * tile.width; ++x) {
      ++counts[bin_at(image, x, y, c, bins)];
    }
  }
  return counts;
}

// `level` gives the new level of any sample but alpha.
Expected each_colour(const Image& image, const std::function<double(int, int, int)>& level) {
  const Layout& layout = image.layout();
  return each_sample(layout, [&](int x, int y, int c) {
    const bool alpha =
        layout.tags.alpha == Alpha::straight && c == layout.format.channel_count() - 1;
    return alpha ? read_sample(image, x, y, c) : level(x, y, c) * top_of(layout);
  });
}

// `curve` turns a channel's histogram into a level for each bin.
Expected with_curves(const Image& image, const std::function<Numbers(Numbers)>& curve) {
  const Layout& layout = image.layout();
  const int bins = layout.format.type == SampleType::u8 ? 256 : 65536;
  std::vector<Numbers> curves(layout.format.channel_count());
  for (int c = 0; c < std::ssize(curves); ++c) {
    curves[c] = curve(counts_in(image, c, bins, {layout.width, layout.height}));
  }
  return each_colour(image,
                     [&](int x, int y, int c) { return curves[c][bin_at(image, x, y, c, bins)]; });
}

Numbers equalizing(Numbers counts) {
  *std::ranges::find_if(counts, [](double count) { return count > 0; }) = 0;
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (double& count : counts) count /= counts.back();
  const double top = static_cast<double>(counts.size()) - 1;
  for (double& level : counts) level = std::floor(level * top + 0.5 + 1e-9) / top;
  return counts;
}

// Tries every split for the least variance within the classes.
Numbers splitting(Numbers counts) {
  std::vector<int> used;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    if (counts[bin] > 0) used.push_back(bin);
  }
  const auto spread = [&](std::span<const int> bins) {
    std::array<double, 3> sums{};
    for (const double bin : bins) {
      const double count = counts[static_cast<int>(bin)];
      sums = {sums[0] + count, sums[1] + count * bin, sums[2] + count * bin * bin};
    }
    return sums[2] - sums[1] * sums[1] / sums[0];
  };
  Numbers spreads;
  for (std::size_t dark = 1; dark < used.size(); ++dark) {
    spreads.push_back(spread(std::span(used).first(dark)) + spread(std::span(used).subspan(dark)));
  }
  const int last = used[std::ranges::min_element(spreads) - spreads.begin()];
  for (int bin = 0; bin < std::ssize(counts); ++bin) counts[bin] = bin > last ? 1 : 0;
  return counts;
}

Numbers clipping(Numbers counts, double clip, double top) {
  const int bins = static_cast<int>(counts.size());
  const double area = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double limit = clip > 0 ? std::max(1.0, std::floor(clip * area / bins)) : area;
  for (double& count : counts) count = std::min(count, limit);
  const int excess = static_cast<int>(area - std::accumulate(counts.begin(), counts.end(), 0.0));
  const int share = excess / bins;
  for (double& count : counts) count += share;
  for (int i = 0, bin = 0; i < excess % bins; ++i, bin += bins / (excess % bins)) ++counts[bin];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (double& count : counts) count = std::floor(count * top / area + 0.5) / top;
  return counts;
}

Expected clahe_of(const Image& image, double clip, Size tiles) {
  const Layout& layout = image.layout();
  const int bins = layout.format.type == SampleType::u16 ? 65536 : 256;
  const int extra = layout.width % tiles.width + layout.height % tiles.height > 0 ? 1 : 0;
  const Size tile{layout.width / tiles.width + extra, layout.height / tiles.height + extra};
  std::vector<Numbers> curves;
  for (int c = 0; c < layout.format.channel_count(); ++c) {
    for (int i = 0; i < tiles.width * tiles.height; ++i) {
      curves.push_back(clipping(counts_in(image, c, bins, tile, i % tiles.width, i / tiles.width),
                                clip, layout.format.type == SampleType::u8 ? 255 : 65535));
    }
  }
  const auto between = [](double position, int count, const std::function<double(int)>& value) {
    position = std::clamp(position, 0.0, count - 1.0);
    const int first = static_cast<int>(position);
    return std::lerp(value(first), value(std::min(first + 1, count - 1)), position - first);
  };
  return each_colour(image, [&](int x, int y, int c) {
    const double position = read_sample(image, x, y, c) * (bins - 1) / top_of(layout);
    return between(1.0 * y / tile.height - 0.5, tiles.height, [&](int row) {
      return between(1.0 * x / tile.width - 0.5, tiles.width, [&](int column) {
        const Numbers& curve = curves[(c * tiles.height + row) * tiles.width + column];
        return between(position, bins, [&](int bin) { return curve[bin]; });
      });
    });
  });
}

// Noise alone has a flat histogram, which these filters would hardly change.
Image dull_image(int width, int height, const char* format) {
  return interpret(Pipeline::parse("box(3) | gamma(0.7)"), test_image(width, height, format));
}

using Contrast = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Contrast);

TEST_P(Contrast, EqualizeFollowsTheRunningCount) {
  for (const char* format : {"gray8", "rgb8", "rgba8", "rgbp8", "graya16", "gray16f", "rgb32f"}) {
    const Image image = dull_image(67, 41, format);
    EXPECT_TRUE(meets(run("equalize", image), with_curves(image, equalizing))) << format;
  }
  const Image steps = image_of(layout_of(5, 1, "gray8", 2), {9, 9, 10, 11, 11, 7, 7, 7, 7, 7});
  EXPECT_THAT(samples_of(run("equalize", steps)), ElementsAre(0, 0, 85, 255, 255, 7, 7, 7, 7, 7));
}

TEST_P(Contrast, OtsuSplitsWhereTheClassesAreTightest) {
  for (const char* format : {"gray8", "rgba8", "gray16", "graya16f", "rgb32f"}) {
    const Image image = dull_image(31, 23, format);
    EXPECT_TRUE(meets(run("threshold(otsu)", image), exactly(with_curves(image, splitting))))
        << format;
  }
  const Image flat = image_of(layout_of(2, 1, "gray8", 2), {0, 0, 9, 9});
  EXPECT_THAT(samples_of(run("threshold(otsu)", flat)), ElementsAre(0, 0, 255, 255));
}

TEST_P(Contrast, ClaheBlendsTheCurvesOfTheNearestTiles) {
  const std::vector<std::tuple<const char*, Size, double, Size>> cases{
      {"gray8", {200, 120}, 2, {8, 8}}, {"gray8", {200, 121}, 40, {8, 8}},
      {"rgb8", {99, 75}, 3, {3, 5}},    {"rgba8", {67, 41}, 0, {1, 1}},
      {"gray8", {3, 2}, 2, {8, 8}},     {"graya16", {67, 41}, 400, {3, 2}},
      {"gray16f", {67, 41}, 2, {2, 2}}, {"rgb32f", {90, 60}, 4, {3, 3}}};
  for (const auto& [format, size, clip, tiles] : cases) {
    const Image image = dull_image(size.width, size.height, format);
    const std::string chain = fmt::format("clahe({}, [{}, {}])", clip, tiles.width, tiles.height);
    EXPECT_TRUE(meets(run(chain, image), clahe_of(image, clip, tiles))) << format << " " << chain;
  }
}

TEST_P(Contrast, TheRangeOfFloatsWidensToHoldTheFiniteOnes) {
  const Image counts = image_of(layout_of(4, 1, "gray32f"), {100, 110, 900, 910});
  EXPECT_THAT(samples_of(run("threshold(otsu)", counts)), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(samples_of(run("equalize | cast(u8)", counts)), ElementsAre(0, 85, 170, 255));
  EXPECT_THAT(samples_of(run("clahe(0, 1) | cast(u8)",
                             image_of(layout_of(4, 1, "gray16f"), {-255, -200, 200, 255}))),
              ElementsAre(64, testing::Gt(64), testing::Gt(127), 255));
  const Image wild = image_of(layout_of(6, 1, "gray32f"), {NAN, -3, -2, 6, 7, INFINITY});
  EXPECT_THAT(samples_of(run("equalize | cast(u8)", wild)), ElementsAre(0, 0, 64, 128, 255, 255));
}

TEST_P(Contrast, EachChannelOfEachFrameHasARangeOfItsOwn) {
  Image image(layout_of(37, 41, "graya32f", 2));
  Image expected(image.layout());
  for (int at = 0; at < 37 * 41 * 4; ++at) {
    const int x = at / 4 % 37, y = at / 4 / 37, c = at % 2, frame = at / 2 % 2;
    const double scale = std::array{3.0, -5e6, 1e20, 400.0}[at % 4];
    const bool is_far = x + y > 70;
    write_sample(image, x, y, c, frame, is_far ? scale : 0.9 * scale);
    write_sample(expected, x, y, c, frame, is_far == (scale > 0) ? 1 : 0);
  }
  EXPECT_TRUE(identical(run("threshold(otsu)", image), expected));
}

TEST_P(Contrast, OnYuvChangesLumaAlone) {
  for (const auto& [format, gray] : {std::pair{"nv12", "gray8"}, {"yuv422p10", "gray32f"}}) {
    Image image = run("gaussian(1)", noise_image(layout_of(66, 40, format)));
    // Some limited 10-bit codes lie right between two bins.
    if (image.layout().format.depth == 10) image.tags().range = Range::full;
    for (const std::string chain : {"equalize", "clahe(3, 2)", "canny(0.2, 0.6)"}) {
      if (chain.starts_with("canny") && image.layout().format.depth == 10) continue;  // Ties.
      Image expected =
          run(fmt::format("convert({}) | {} | convert({})", gray, chain, format), image);
      for (int i = 0; !chain.starts_with("canny") && i < 2 * 33 * plane_rows(image.layout(), 1);
           ++i) {
        const int c = 1 + i % 2;
        write_sample(expected, i / 2 % 33, i / 66, c, 0, read_sample(image, i / 2 % 33, i / 66, c));
      }
      EXPECT_TRUE(identical(run(chain, image), expected)) << format << " " << chain;
    }
  }
}

TEST(ContrastArguments, AreChecked) {
  EXPECT_THAT([] { Pipeline::parse("threshold(osu)"); },
              fails_with<UsageError>("a number from 0 to 1, or otsu, not 'osu'"));
  EXPECT_THAT([] { Pipeline::parse("clahe(2, [1, 2, 3])"); },
              fails_with<UsageError>("[across, down]"));
}

}  // namespace
}  // namespace gaso::test

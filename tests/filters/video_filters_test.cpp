// deinterlace, denoise and deband. tests/peers compares their quality with FFmpeg's.
#include <cmath>
#include <functional>
#include <limits>

#include "gaso/filters.hpp"
#include "support/clips.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

Image gray_clip(const Layout& layout,
                const std::function<double(int x, int y, int frame)>& sample) {
  Image clip(layout);
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) {
      for (int x = 0; x < layout.width; ++x)
        write_sample(clip, x, y, 0, frame, sample(x, y, frame));
    }
  }
  return clip;
}

Image repeated(const Image& still, int frames) {
  Layout layout = still.layout();
  layout.frames = frames;
  Image clip(layout);
  for (int frame = 0; frame < frames; ++frame) copy(still, frames_of(clip.view(), frame, 1));
  return clip;
}

using VideoFilters = OnEveryDevice;
GASO_ON_EVERY_BACK_END(VideoFilters);

TEST_P(VideoFilters, AgreeWithTheInterpreter) {
  for (const auto& [chain, format] :
       std::vector<std::pair<const char*, const char*>>{{"deinterlace", "p010"},
                                                        {"deinterlace(field, bff)", "rgb32f"},
                                                        {"denoise", "gray16"},
                                                        {"denoise(0.02, temporal=false)", "rgb8"},
                                                        {"deband(0.05, 12)", "yuv420p"},
                                                        {"deband(0.05)", "rgba16f"}}) {
    const Image clip = moving_clip(layout_of(83, 19, format, 3), 4);
    EXPECT_TRUE(identical(run(chain, clip), filtered(chain, clip))) << chain << " on " << format;
  }
}

TEST(VideoFilter, KeepsAConstantOfAnyShape) {
  for (const char* format : {"rgba8", "gray16", "graya16f", "p010", "yuv422p"}) {
    const Image pixel = moving_clip(layout_of(1, 1, format));
    for (const auto& [width, height] : {Size{1, 1}, Size{2, 3}, Size{9, 6}}) {
      const Image clip =
          repeated(interpret(gaso::resize(width, height, {Interpolation::nearest}), pixel), 3);
      for (const char* chain : {"deinterlace", "denoise(0.1)", "deband"}) {
        EXPECT_TRUE(identical(filtered(chain, clip), clip))
            << chain << " on " << describe(clip.layout());
      }
    }
  }
}

TEST(VideoFilter, HasFunctions) {
  EXPECT_EQ((deinterlace() | denoise() | deband()).text(), "deinterlace | denoise | deband");
  EXPECT_EQ(deinterlace({Rate::field, Parity::bottom_first}).text(),
            "deinterlace(rate=field, parity=bff)");
  EXPECT_EQ(denoise({0.5, 2, false}).text(), "denoise(0.5, strength=2, temporal=false)");
  EXPECT_EQ(deband({0.5, 8}).text(), "deband(threshold=0.5, radius=8)");
}

TEST(Deinterlace, GivesBackAStillPictureFromTheSecondFrameOn) {
  for (const char* format : {"rgb8", "yuv420p", "gray32f"}) {
    for (const char* chain : {"deinterlace(field, tff)", "deinterlace(field, bff)"}) {
      const Image still = noise_image(layout_of(9, 7, format));
      const Image result = filtered(chain, repeated(still, 3));
      EXPECT_TRUE(identical(frames_of(result.view(), 2, 4), repeated(still, 4)))
          << chain << " on " << format;
    }
  }
}

TEST(Deinterlace, LeavesNoCombsAndFollowsTheFieldOrder) {
  const auto level = [](int field) { return 20.0 + field * field * 37 % 211; };
  for (const FieldOrder order : {FieldOrder::top_first, FieldOrder::bottom_first}) {
    const int first_row = order == FieldOrder::top_first ? 0 : 1;
    Image clip = gray_clip(layout_of(5, 9, "gray8", 4), [&](int, int y, int frame) {
      return level(2 * frame + (y + first_row) % 2);
    });
    clip.tags().field_order = order;
    const Image fields = filtered("deinterlace(field)", clip);
    EXPECT_EQ(fields.layout().tags.field_order, FieldOrder::progressive);
    EXPECT_TRUE(identical(fields, gray_clip(layout_of(5, 9, "gray8", 8),
                                            [&](int, int, int field) { return level(field); })));
    EXPECT_TRUE(
        identical(filtered("deinterlace", clip),
                  gray_clip(clip.layout(), [&](int, int, int frame) { return level(2 * frame); })));
  }
}

TEST(Deinterlace, DoublesTheRateOnlyOnce) {
  EXPECT_THAT(
      [] {
        filtered("deinterlace(field) | deinterlace(field)", noise_image(layout_of(4, 4, "gray8")));
      },
      fails_with<UsageError>("only once"));
}

TEST(Denoise, MeasuresTheNoise) {
  for (const auto& [format, sigma] : {std::pair{"gray8", 10.0}, {"p010", 3.0}, {"rgb32f", 20.0}}) {
    SCOPED_TRACE(format);
    const Layout layout = layout_of(48, 32, format);
    const Image clean = moving_clip(layout);
    const Image noisy = moving_clip(layout, sigma);
    const double told =
        rms_difference(filtered("denoise(" + std::to_string(sigma / 255) + ")", noisy), clean);
    EXPECT_LT(told, 0.6 * sigma);
    EXPECT_LT(rms_difference(filtered("denoise", noisy), clean), 1.1 * told);
  }
}

TEST(Denoise, GainsFromEarlierFramesWhereTheyAreStill) {
  const auto left_half = [](const std::string& chain, double noise) {
    return filtered(chain + " | crop(0, 0, 20, 32)",
                    moving_clip(layout_of(48, 32, "gray8", 6), noise));
  };
  const Image clean = left_half("cast(u8)", 0);
  EXPECT_LT(rms_difference(left_half("denoise(0.04)", 10), clean),
            0.9 * rms_difference(left_half("denoise(0.04, temporal=false)", 10), clean));
}

TEST_P(VideoFilters, DenoiseReadsFourEarlierFramesAndNoMore) {
  for (const char* format : {"yuv420p", "rgba32f"}) {
    const Image clip = moving_clip(layout_of(50, 22, format, 8), 6);
    const auto last_of = [&](int frames) {
      const Image result = run("denoise", frames_of(clip.view(), 8 - frames, frames));
      return copy_to(Device::cpu(), frames_of(result.view(), frames - 1, 1));
    };
    const Image expected = last_of(8);
    EXPECT_TRUE(identical(last_of(5), expected)) << format;
    EXPECT_FALSE(identical(last_of(4), expected)) << format;
  }
}

TEST(Denoise, LeavesDrawingsAloneAndNoGhostsAfterACut) {
  const Image drawing = gray_clip(layout_of(160, 100, "gray8", 2), [](int x, int y, int frame) {
    return (x + 9 * frame) / 90 == y / 60 ? 200 : 40;
  });
  EXPECT_TRUE(identical(filtered("denoise", drawing), drawing));
  EXPECT_TRUE(identical(filtered("denoise(0.02)", drawing), drawing));
  const Image noise = noise_image(layout_of(20, 20, "rgb8", 2));
  EXPECT_TRUE(identical(filtered("denoise(0)", noise), noise));
}

TEST(Denoise, ForgetsANanWithItsFrame) {
  const Image clip = gray_clip(layout_of(9, 9, "gray32f", 3), [](int x, int y, int frame) {
    return x == 4 && y == 4 && frame == 1 ? std::numeric_limits<double>::quiet_NaN() : 0.5;
  });
  const Image result = filtered("denoise(0.02)", clip);
  EXPECT_TRUE(identical(frames_of(result.view(), 2, 1), frames_of(clip.view(), 2, 1)));
}

TEST(Deband, RestoresARampAndLeavesTexture) {
  const auto ramp = [](int x) { return 60 + (x + 0.5) / 24; };
  const Image banded =
      gray_clip(layout_of(192, 64, "gray8"), [&](int x, int, int) { return std::round(ramp(x)); });
  const Image smooth = filtered("deband", banded);
  for (int x = 36; x < 156; ++x) {
    double mean = 0;
    for (int y = 0; y < 64; ++y) mean += read_sample(smooth, x, y, 0) / 64;
    EXPECT_NEAR(mean, ramp(x), 0.08) << x;
  }
  const Image stripes =
      gray_clip(layout_of(64, 64, "gray8"), [](int x, int, int) { return 90 + x % 2 * 8; });
  EXPECT_TRUE(identical(filtered("deband(radius=8) | crop(12, 0, 40, 64)", stripes),
                        filtered("crop(12, 0, 40, 64)", stripes)));
  EXPECT_TRUE(identical(filtered("deband(0)", banded), banded));
}

}  // namespace
}  // namespace gaso::test

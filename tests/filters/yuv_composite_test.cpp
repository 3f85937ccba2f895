// Images laid over YUV, and YUV as the other image.
#include <fmt/format.h>

#include "gaso/io.hpp"
#include "support/files.hpp"
#include "sweep.hpp"
#include "yuv_reference.hpp"

namespace gaso::test {
namespace {

using YuvComposites = OnEveryDevice;
GASO_ON_EVERY_DEVICE(YuvComposites);

TEST_P(YuvComposites, APictureWithAlphaIsBlendedOverNv12) {
  // Half-clear red, above clear green that must not show.
  Numbers samples;
  for (int i = 0; i < 6 * 8; ++i) {
    samples.insert(samples.end(), {i < 24 ? 255.0 : 0, i < 24 ? 0 : 255.0, 0, i < 24 ? 153.0 : 0});
  }
  const TemporaryFolder folder;
  const std::string logo = (folder / "logo.png").string();
  save(image_of(layout_of(6, 8, "rgba8"), samples), logo);

  for (const auto& [format, left] : {std::pair{"nv12", 4}, {"p010", 3}}) {
    Image video = test_image(41, 13, format);
    video.tags().matrix = Matrix::bt709;
    const Image result = run(fmt::format("overlay('{}', {}, 2, 0.5)", logo, left), video);
    EXPECT_TRUE(has_levels(result, [&, left = left](int x, int y, int c) {
      const int step = c == 0 ? 1 : 2;
      double share = 0;
      for (int column = x * step; column < (x + 1) * step; ++column) {
        if (column >= left && column < left + 6 && y * step >= 2 && y * step < 6)
          share += 0.3 / step;
      }
      return level_of(video, x, y, c) * (1 - share) + yuv_of({1, 0, 0}, Matrix::bt709)[c] * share;
    })) << format;
  }
}

TEST_P(YuvComposites, YuvIsLaidOverYuvWithoutLoss) {
  const Image video = test_image(40, 12, "yuv420p10");
  EXPECT_TRUE(identical(
      run("keep(a) | crop(4, 2, 10, 6) | keep(b) | use(a) | overlay(b, 4, 2)", video), video));
  const Image mixed = run("keep(a) | flip(y) | blend(a, 0.25)", video);
  EXPECT_TRUE(has_levels(mixed, [&](int x, int y, int c) {
    return 0.25 * level_of(video, x, y, c) + 0.75 * level_of(video, x, (c == 0 ? 11 : 5) - y, c);
  }));
}

TEST(YuvAsTheOtherImage, IsSeenAsTheInputIs) {
  const Image video = test_image(9, 7, "nv12");
  const auto filtered = [&](const char* chain) { return interpret(Pipeline::parse(chain), video); };
  EXPECT_TRUE(identical(filtered("keep(a) | blend(a, 1, difference)"),
                        flat_colour(video.layout(), {0, 0, 0})));
  EXPECT_TRUE(identical(filtered("keep(a) | convert(rgb32f) | invert | blend(a, 1)"),
                        filtered("convert(rgb32f)")));
  EXPECT_THAT([&] { filtered("keep(a) | resize(4, 4) | blend(a)"); },
              fails_with<UsageError>("put resize(9, 7) before it"));
}

}  // namespace
}  // namespace gaso::test

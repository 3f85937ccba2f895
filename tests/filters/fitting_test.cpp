// The filters that fit a result to its output, and those that must respect what it says.
#include <gmock/gmock.h>

#include <cmath>

#include "colour/profiles.hpp"
#include "gaso/filters.hpp"
#include "gaso/io.hpp"
#include "image/samples.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using Fitting = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Fitting);

auto is_within(double distance, const std::vector<double>& expected) {
  return testing::Pointwise(testing::DoubleNear(distance), expected);
}

TEST_P(Fitting, FlattenShowsNothingOfWhatIsHidden) {
  const Image image =
      image_of(layout_of(3, 1, "rgba8"), {9, 99, 199, 0, 10, 20, 30, 255, 0, 0, 255, 51});
  EXPECT_THAT(samples_of(run(flatten(), image)),
              is_within(0, {255, 255, 255, 10, 20, 30, 204, 204, 255}));
  EXPECT_THAT(samples_of(run(flatten({1, 0, 0.2}), image)),
              is_within(0, {255, 0, 51, 10, 20, 30, 204, 0, 92}));
  const Image wild = image_of(layout_of(2, 1, "graya32f"), {NAN, 0, 4, 0.5});
  EXPECT_THAT(samples_of(run("flatten($c)", wild, {{"c", 0.5}})), is_within(0, {0.5, 2.25}));
}

TEST_P(Fitting, ToProfileConvertsAsTheStandardsMatricesDo) {
  // sRGB's red is (0.9175, 0.2003, 0.1386) in Display P3.
  const Image red = image_of(layout_of(2, 1, "bgr16"), {0, 0, 65535, 65535, 65535, 65535});
  const Image wide = run(to_profile(ColorSpace::display_p3), red);
  EXPECT_THAT(samples_of(wide), is_within(12, {9081, 13126, 60128, 65535, 65535, 65535}));
  EXPECT_EQ(wide.layout().tags.primaries, Primaries::display_p3);
  EXPECT_THAT(samples_of(run(to_profile(ColorSpace::srgb), wide)), is_within(12, samples_of(red)));
}

TEST_P(Fitting, AProfilesOwnCurvesAreTakenOffAndPutBack) {
  for (const char* format : {"rgb8", "gray16"}) {
    Image image = noise_image(layout_of(31, 9, format));
    image.tags().profile = colour::make_profile(colour::chromaticities_of(Primaries::bt2020), 1.8);
    const double top = full_scale(image.layout().format.type);
    std::vector<double> lights = samples_of(image);
    for (double& sample : lights) sample = std::pow(sample / top, 1.8);
    EXPECT_THAT(samples_of(run("linearize", image)), is_within(1e-4, lights));
    const Image back = run(linearize() | delinearize() | cast(image.layout().format.type), image);
    EXPECT_THAT(samples_of(back), is_within(top / 10000, samples_of(image)));
    EXPECT_EQ(back.layout(), image.layout());
  }
}

TEST_P(Fitting, AnSdrLayerIsReferenceWhiteInHdr) {
  const TemporaryFolder folder;
  save(image_of(layout_of(1, 1, "rgb8"), {255, 255, 255}), folder / "white.png");
  for (const auto& [transfer, level] : {std::pair{Transfer::pq, 0.5807}, {Transfer::hlg, 0.75}}) {
    Image video = noise_image(layout_of(1, 1, "rgb32f"));
    video.tags().transfer = transfer;
    EXPECT_THAT(samples_of(run(Pipeline::parse("blend('white.png', 1)", folder.path()), video)),
                is_within(1e-3, {level, level, level}));
  }
}

TEST_P(Fitting, CurvesShapeACube) {
  const TemporaryFolder folder;
  const std::string curves = "0 0 1\n0.25 0.5 1\n1 1 0\n";
  const std::string swap = "0 0 0\n0 1 0\n1 0 0\n1 1 0\n0 0 1\n0 1 1\n1 0 1\n1 1 1\n";
  const Image image = image_of(layout_of(1, 1, "rgb32f"), {1, 0.5, 1.5});
  const auto graded = [&](const std::string& text) {
    return samples_of(run(gaso::lut3d(folder.write("a.cube", text)), image));
  };
  EXPECT_THAT(graded("LUT_1D_SIZE 3\nDOMAIN_MAX 2 2 2\n" + curves),
              is_within(1e-6, {0.25, 0.25, 0.5}));
  EXPECT_THAT(graded("LUT_1D_SIZE 3\nLUT_3D_SIZE 2\n" + curves + swap),
              is_within(1e-6, {0.5, 1, 0}));
  EXPECT_THAT(graded("LUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\n" + swap),
              is_within(1e-6, {502 / 1023.0, 940 / 1023.0, 1}));
  EXPECT_THAT(graded("LUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n" + swap),
              is_within(1e-6, {0.5, 1, 959 / 876.0}));
}

// Each field is one colour, so any mixing shows.
TEST_P(Fitting, FieldsStayApart) {
  for (const int height : {24, 22}) {
    Image woven(layout_of(16, height, "yuv420p"));
    woven.tags().field_order = FieldOrder::top_first;
    const std::array<std::array<double, 3>, 2> colours{{{90, 100, 160}, {150, 150, 110}}};
    for (int c = 0; c < 3; ++c) {
      const Size size = channel_size(woven.layout(), c);
      for (int at = 0; at < size.width * size.height; ++at) {
        write_sample(woven, at % size.width, at / size.width, c, 0,
                     colours[at / size.width % 2][c]);
      }
    }
    for (const char* chain :
         {"resize(8, 12)", "resize(20, 36, lanczos)", "convert(yuv422p)",
          "convert(rgb32f) | convert(yuv420p)", "gamma(1)", "crop(0, 2, 8, 8)", "crop(0, 1, 8, 8)",
          "flip(y)", "rotate(90)", "pad(0, 2, 0, 0, border=reflect101)"}) {
      const Image result = run(chain, woven);
      const FieldOrder order = result.layout().tags.field_order;
      ASSERT_NE(order, FieldOrder::progressive) << chain;
      for (int c = 0; c < 3; ++c) {
        for (int y = 0; y < channel_size(result.layout(), c).height; ++y) {
          const int field = (y + (order == FieldOrder::bottom_first ? 1 : 0)) % 2;
          ASSERT_NEAR(read_sample(result, 1, y, c), colours[field][c], 1)
              << chain << ' ' << height << " row " << y << " of " << c;
        }
      }
    }
  }
}

}  // namespace
}  // namespace gaso::test

// Wide blurs of bytes go through a smaller image, and must still meet their definition.
#include "reference.hpp"
#include "support/images.hpp"
#include "sweep.hpp"

namespace gaso::test {
namespace {

// Stripes and checks near the period of a small image's cells are what shrinking gets most wrong.
Image checks(int period) {
  const Layout layout = layout_of(4 * period + 31, 2 * period + 9, "gray8");
  Numbers samples;
  for (int y = 0; y < layout.height; ++y) {
    for (int x = 0; x < layout.width; ++x)
      samples.push_back(
          (x % period < period / 2) == (x < 3 * period || y % period < period / 2) ? 255 : 0);
  }
  return image_of(layout, samples);
}

TEST(WideGaussian, MeetsItsDefinitionUnderEveryBorder) {
  for (const char* border : {"clamp", "symmetric", "reflect101", "wrap", "zero"}) {
    check(gaussian(5.5, border), test_image(45, 31, "rgb8"));
    check(gaussian(12, border), test_image(83, 2, "gray8"));
  }
  check(gaussian(6, "clamp", 9), test_image(45, 31, "gray8"));
}

TEST(WideGaussian, IsWithinALevelOnStripes) {
  for (const double sigma : {4.5, 9.0, 20.0}) {
    for (const int period : {2, 3, 4, 5, 8, 9, 17}) {
      const Image image = checks(period);
      const Numbers actual = samples_of(interpret(Pipeline::parse(gaussian(sigma).chain), image));
      const Numbers exact =
          samples_of(interpret(Pipeline::parse("cast(f32) | " + gaussian(sigma).chain), image));
      for (std::size_t index = 0; index < actual.size(); ++index)
        ASSERT_NEAR(actual[index], exact[index] * 255, 1) << sigma << ", " << period;
    }
  }
}

}  // namespace
}  // namespace gaso::test

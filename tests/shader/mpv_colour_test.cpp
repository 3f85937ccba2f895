// The light and the colours that passes see at each hook point.
#include "mpv_harness.hpp"

namespace gaso::test {
namespace {

// The lights are those of the standards, for a contrast of 1000 and an HLG display of 1000 cd/m².
TEST_P(Mpv, LightIsThatOfADisplayWhoseWhiteIs203Nits) {
  struct Point {
    std::string_view transfer;
    double level;
    double light;
  };
  for (const auto& [transfer, level, light] : {Point{"srgb", 0, 0.001},
                                               {"srgb", 0.5, 0.21483},
                                               {"srgb", 1, 1},
                                               {"bt1886", 0, 0.001},
                                               {"bt1886", 0.5, 0.21605},
                                               {"bt1886", 1, 1},
                                               {"pq", 0.5, 92.246 / 203},
                                               {"pq", 0.75, 983.38 / 203},
                                               {"hlg", 0.75, 203.15 / 203},
                                               {"hlg", 1, 1000.0 / 203},
                                               {"linear", 2, 2}}) {
    SCOPED_TRACE(fmt::format("{} at {}", transfer, level));
    const Pipeline tagging = Pipeline::parse(fmt::format("assume(transfer={})", transfer));
    const Image in = interpret(tagging, flat_image("rgb32f", level));
    const auto after = [&](const std::string& text) {
      return read_sample(filtered(text, in), 0, 0, 1);
    };
    EXPECT_NEAR(after(pass("MAIN", "linearize(HOOKED_texOff(0))")), light, light * half_step);
    const std::string constant = fmt::format("vec4({:e})", light);
    EXPECT_NEAR(after(pass("MAIN", "delinearize(" + constant + ")")), level, half_step);
    EXPECT_NEAR(after(pass("LINEAR", constant)), level, half_step);
    if (transfer != "linear") {
      EXPECT_NEAR(after(copying("SIGMOID")), level, 2 * half_step);
    }
  }
}

TEST(MpvColour, LevelsBelowBlackHaveTheLightOfBlack) {
  const ShaderFile file(pass("MAIN", "linearize(HOOKED_texOff(0))"));
  EXPECT_NEAR(read_sample(file.interpret(flat_image("rgb32f", -0.25)), 0, 0, 0), 0.001, 1e-6);
}

TEST_P(Mpv, ChromaThatAPassEnlargesKeepsItsDetailInYuv) {
  const Image out = filtered(pass("CHROMA", "vec4(int(gl_FragCoord.x) % 2)", doubling),
                             noise("yuv444p"), "scale=2");
  for (int x = 0; x < 24; ++x) EXPECT_EQ(read_sample(out, x, 3, 1), x % 2 * 255) << x;
}

TEST(MpvColour, LinearSeesLightAndMainSeesRgb) {
  const auto level = [](const std::string& text) {
    return read_sample(ShaderFile(text).interpret(flat_image("rgb32f", 0.5)), 0, 0, 0);
  };
  EXPECT_NEAR(level(pass("MAIN", "linearize(HOOKED_texOff(0))")), 0.2148, half_step);
  EXPECT_NEAR(level(pass("LINEAR", "delinearize(HOOKED_texOff(0)) * 0.4297")), 0.5, half_step);
  for (const char* format : {"yuv444p", "yuv444p10"}) {
    const Image in = interpret(Pipeline::parse(fmt::format("convert({})", format)), noise("rgb8"));
    const Image rgb = interpret(Pipeline::parse("convert(rgb8)"), in);
    EXPECT_TRUE(matches(
        ShaderFile(copying("MAIN")).interpret(in, "format=rgb32f"),
        [&](int x, int y, int c) { return clamped(rgb, x, y, c) / 255; }, 0.01));
    EXPECT_EQ(ShaderFile(copying("MAIN")).interpret(in).layout(), in.layout());
  }
}

}  // namespace
}  // namespace gaso::test

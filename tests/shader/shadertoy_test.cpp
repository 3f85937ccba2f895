#include "base/error.hpp"
#include "gaso/io.hpp"
#include "graph/frame_variables.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

std::string toy(std::string_view color, std::string_view declarations = {}) {
  return fmt::format("{}\nvoid mainImage(out vec4 color, in vec2 at) {{\n color = {}; }}",
                     declarations, color);
}

using Shadertoy = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Shadertoy);

TEST_P(Shadertoy, FiltersWithTheOriginAtTheBottom) {
  const Image in = noise_image(layout_of(9, 6, "rgba32f"));
  const ShaderFile file(
      toy("vec4(texture(iChannel0, (at + vec2(0, 1)) / iResolution.xy).r, "
          "texelFetch(iChannel0, ivec2(at.x, 0), 0).g, dFdy(at.y) * at.y, 0)"));
  EXPECT_TRUE(matches(run(file.pipeline(), in), [&](int x, int y, int c) {
    return c == 2 ? 5.5 - y : clamped(in, x, std::array{y - 1, 5, 0, y}.at(c), c);
  }));
}

TEST_P(Shadertoy, GeneratesOpaqueFramesInTime) {
  const ShaderFile file(toy("vec4(iFrame, iTime, iResolution.x + iChannelResolution[0].y, 0)"));
  const Image in = noise_image(layout_of(3, 2, "rgba32f", 3));
  const std::vector<double> seconds{0, 0.5, 0.5, 0.25, 0.75, 0.25};
  const Image out = run(file.pipeline("scale=2"), in, {{graph::seconds_variable, seconds}});
  for (int frame = 0; frame < 3; ++frame) {
    EXPECT_EQ(read_sample(out, 5, 3, 0, frame), frame);
    EXPECT_EQ(read_sample(out, 5, 3, 1, frame), seconds[std::size_t{2} * frame]);
    EXPECT_EQ(read_sample(out, 5, 3, 2, frame), 8);
    EXPECT_EQ(read_sample(out, 5, 3, 3, frame), 1);
  }
}

TEST(ShadertoyArguments, SetItsInputsAndUniforms) {
  const Image in = noise_image(layout_of(4, 4, "rgb32f"));
  const ShaderFile file(toy("vec4(iTime, iMouse.y * gain, texture(iChannel1, at / 2.0).r, 1)",
                            "uniform float gain;"));
  const Image tile = noise_image(layout_of(2, 2, "gray32f"), 1);
  save(tile, file.folder() / "tile.npy");
  const std::string given = R"(gain=2, iChannel1="tile.npy")";
  EXPECT_TRUE(matches(file.interpret(in, given + ", iTime=$t, iMouse=[1, 2, 3, 4]", {{"t", 7}}),
                      [&](int x, int y, int c) {
                        return std::array{7.0, 4.0, clamped(tile, x % 2, y % 2, 0)}.at(c);
                      }));
  EXPECT_EQ(read_sample(file.interpret(in, given), 0, 0, 0), 0);
  EXPECT_THAT([&] { file.interpret(in, "gain=2"); },
              fails_with("test.glsl:3: sampler 'iChannel1' has no image"));
  EXPECT_THAT([&] { ShaderFile(toy("oops")).interpret(in); }, fails_with("test.glsl:3: 'oops'"));
}

}  // namespace
}  // namespace gaso::test

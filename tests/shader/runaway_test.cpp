#include <fmt/format.h>

#include "harness.hpp"
#include "image/samples.hpp"

namespace gaso::test {
namespace {

using Runaway = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Runaway);

// Each ends at once unless the pixel is 0.
constexpr std::array loops{
    "while (v < 1.0) v *= 2.0;",
    "while (v < 1.0) for (int i = 0; i < 5000; i++) v += v * p.r;",
    "for (int i = 0; i < 5000; i++) while (v < 1.0) v *= 2.0;",
    "while (v < 1.0) { float w = p.r; while (w < 1.0) w *= 3.0; v *= w + 1.0; }",
};

Image flat(int width, int height, double level) {
  Image image(layout_of(width, height, "gray32f"));
  for (int at = 0; at < width * height; ++at) {
    write_sample(image, at % width, at / width, 0, 0, level);
  }
  return image;
}

TEST_P(Runaway, ALoopThatNeverEndsForOnePixelFailsTheRun) {
  for (const char* loop : loops) {
    SCOPED_TRACE(loop);
    const ShaderFile file(shader_with(fmt::format("float v = p.r; {} color = vec4(v);", loop)));
    const Pipeline pipeline =
        Pipeline::parse("box(1)") | file.pipeline() | Pipeline::parse("flip(y)");
    Image image = flat(67, 5, 2);
    write_sample(image, 40, 3, 0, 0, 0);
    EXPECT_THAT([&] { run(pipeline, image); }, fails_with("never ends"));
  }
}

TEST_P(Runaway, OneOnAnImageOfVaryingSizeFailsToo) {
  const ShaderFile file(shader_with(fmt::format("float v = p.r; {} color = vec4(v);", loops[0])));
  const Pipeline pipeline =
      Pipeline::parse("crop(0, 0, $w, $w)") | file.pipeline() | Pipeline::parse("resize(4, 4)");
  EXPECT_THAT([&] { run(pipeline, flat(8, 8, 0), {{"w", 4}}); }, fails_with("never ends"));
}

TEST_P(Runaway, OneAmongManyConstantsFailsToo) {
  std::string code = fmt::format("float v = p.r; {}", loops[0]);
  for (int weight = 2; weight < 300; ++weight) code += fmt::format("v += p.r * {}.0;", weight);
  const ShaderFile file(shader_with(code + "color = vec4(v);"));
  EXPECT_THAT([&] { run(file.pipeline(), flat(67, 5, 0)); }, fails_with("never ends"));
}

TEST_P(Runaway, ALargeImageOfThemFailsTooAndTheRunnerStillWorks) {
  const ShaderFile file(shader_with(fmt::format("float v = p.r; {} color = vec4(v);", loops[0])));
  const Image black = copy_to(device(), flat(2048, 1024, 0));
  const Image dark = copy_to(device(), flat(2048, 1024, 0x1p-20));
  Image result = allocate(black.layout(), device());
  const Program program = file.pipeline().compile(black.layout(), device());
  Runner runner = program.runner();
  const auto filter = [&](const Image& image) {
    runner.run(image, result);
    runner.wait();
  };
  EXPECT_THAT([&] { filter(black); }, fails_with("a loop in test.glsl never ends"));
  filter(dark);
  EXPECT_TRUE(identical(copy_to(Device::cpu(), result), flat(2048, 1024, 1)));
}

TEST_P(Runaway, AMillionRoundsAreNoError) {
  const ShaderFile file(shader_with("float v = p.r; while (v < 1e6) v += 1.0; color = vec4(v);"));
  EXPECT_TRUE(identical(run(file.pipeline(), flat(67, 2, 0)), flat(67, 2, 1e6)));
}

}  // namespace
}  // namespace gaso::test

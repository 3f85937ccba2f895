// Shaders give the interpreter's pixels on every back end, to the bit.
#include "base/error.hpp"
#include "gaso/io.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

class Shaders : public OnEveryDevice {
 protected:
  static testing::AssertionResult agrees(const Pipeline& pipeline, const ConstView& input,
                                         Variables variables = {}) {
    return identical(run(pipeline, input, variables), interpret(pipeline, input, variables));
  }

  static testing::AssertionResult agrees(std::string_view body, std::string_view declarations = {},
                                         std::string_view format = "rgba32f") {
    const ShaderFile file(shader_with(body, declarations));
    return agrees(file.pipeline(), noise_image(layout_of(67, 21, format))) << "\n" << body;
  }
};
GASO_ON_EVERY_BACK_END(Shaders);

TEST_P(Shaders, Sharpen) {
  const ShaderFile file(sharpen_glsl);
  for (const char* format : {"rgb8", "gray16", "bgra16f"}) {
    EXPECT_TRUE(agrees(file.pipeline("gain=2"), noise_image(layout_of(133, 37, format, 2))));
  }
  for (const Size size : {Size{1, 1}, Size{2, 70}}) {
    const Image in = noise_image(layout_of(size.width, size.height, "rgb8"));
    EXPECT_TRUE(agrees(file.pipeline("gain=$gain"), in, {{"gain", 0.7}}));
  }
}

TEST_P(Shaders, FuseWithBuiltIns) {
  const ShaderFile file(sharpen_glsl);
  const Pipeline chain = Pipeline::parse("invert") | file.pipeline() |
                         Pipeline::parse(R"(expr("c.bgr * c.g") | flip(x))");
  const Image in = noise_image(layout_of(90, 41, "rgb8"));
  EXPECT_TRUE(agrees(chain, in));
  EXPECT_TRUE(identical(chain.compile(in.layout(), device(), {.fuse = false})(in), run(chain, in)));
}

TEST_P(Shaders, Windows) {
  EXPECT_TRUE(agrees(mean_body, "const int radius = 1;", "gray8"));
  EXPECT_TRUE(agrees(mean_body, "const int radius = 12;", "rgb8"));
  const ShaderFile file(shader_with(mean_body, "uniform int radius;"));
  EXPECT_TRUE(
      agrees(file.pipeline("radius=$r"), noise_image(layout_of(50, 19, "gray8")), {{"r", 2}}));
}

TEST_P(Shaders, LoopsThatDifferByPixel) {
  EXPECT_TRUE(agrees(R"(
    vec2 z = vec2(0), c = uv * 3.0 - vec2(2, 1.5);
    int n;
    for (n = 0; n < 500; n++) { z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
                                if (dot(z, z) > 4) break; }
    color = vec4(z, n, 1);)"));
  EXPECT_TRUE(agrees(R"(
    if (p.a < 0.2) discard;
    if (at.x > 5) for (int i = at.x; i != 5; i--) {
      for (int j = 0; j < int(p.r * 6); j++) {
        if (j == at.y) continue;
        color += texelFetch(image, ivec2(i, j), 0);
        if (color.g > 40) return;
      }
    })"));
}

TEST_P(Shaders, ArraysAndTables) {
  EXPECT_TRUE(agrees(R"(
    float v[5] = float[](p.r, p.g, p.b, p.a, uv.x);
    v[at.x - 2] = weights[int(p.r * 9) - 1];
    switch (at.y % 3) { case 0: color.r = v[at.y]; case 1: color.g = v[3]; break; default: color.b = v[0]; })",
                     "const float weights[] = float[](1, 4, 6, 4, 1, 0.5, -3);"));
}

TEST_P(Shaders, BilinearSampling) {
  EXPECT_TRUE(
      agrees("color = texture(image, mat2(0.8, 0.6, -0.6, 0.8) * uv + p.rg * 0.1);", "", "rgb8"));
  EXPECT_TRUE(agrees("color = texture(image, vec2(sqrt(p.r - 0.3), 1 / floor(p.g * 3 - 1)));"));
  EXPECT_TRUE(
      agrees("color = texture(image, uv + vec2(0.3, -1.5) * texel) + fwidth(p);", "", "rgba8"));
  EXPECT_TRUE(agrees("color = texture(image, 1.0 - uv) + texture(image, uv.yx);", "", "graya8"));
  const ShaderFile copy(shader_with("color = p;"));
  const Image in = noise_image(layout_of(60, 24, "rgb8"));
  for (const char* size : {"width=90, height=48", "width=20, height=12", "width=97, height=71"}) {
    EXPECT_TRUE(agrees(copy.pipeline(size), in)) << size;
  }
}

TEST_P(Shaders, SeveralSamplers) {
  const ShaderFile file(shader_with("color = texture(ramp, vec2(p.g, 0.5)) * texture(mask, uv).r;",
                                    "uniform sampler2D ramp, mask;"));
  save(noise_image(layout_of(16, 1, "rgb16"), 1), file.folder() / "ramp.png");
  save(noise_image(layout_of(20, 9, "gray8"), 2), file.folder() / "mask.png");
  EXPECT_TRUE(agrees(file.pipeline(R"(ramp="ramp.png", mask="mask.png")"),
                     noise_image(layout_of(40, 27, "rgb8", 3))));
}

// `x` takes ordinary values on even rows, and on odd rows any bits, denormals and NaN included.
constexpr std::string_view wild_values = R"(
  uint h = uint(at.x + 67 * at.y) * 2654435761u; h = (h ^ (h >> 15)) * 0x85ebca6bu;
  if (at.y == 1) h = uint(at.x) * 0x3fc00000u;
  if (at.y == 3) h &= 0x807fffffu;
  float x = at.y % 2 == 0 ? (p.r - 0.5) * exp2(at.y / 2.0) : uintBitsToFloat(h), y = p.g * 6 - 3;
)";

TEST_P(Shaders, Functions) {
  for (const char* values : {
           "sin(x), cos(x), tan(x), fract(sin(dot(gl_FragCoord.xy, vec2(12.9, 78.2))) * 43758.5)",
           "asin(x), acos(x), atan(x), atan(y, x)",
           "exp(x), exp2(x), log(x), log2(x)",
           "sinh(x), cosh(x), tanh(x), pow(x, y)",
           "asinh(x), acosh(x), atanh(x), inversesqrt(x)",
           "mod(x, y), round(x), trunc(x), ldexp(x, at.x - 30)",
           "smoothstep(y, 4.0, x), max(x, y), sign(x), x / 3.0",
           "int(x), uint(x), h, unpackHalf2x16(packHalf2x16(vec2(x))).y",
           "h / uint(at.x), int(h) % (at.x - 9), findMSB(h >> at.y), bitfieldReverse(h) >> 12",
           "inverse(mat3(p.xyz, p.wzx, y, uv)) * normalize(p.xzw), unpackSnorm4x8(h).z",
       }) {
    EXPECT_TRUE(agrees(fmt::format("{} color = vec4({});", wild_values, values)));
  }
}

}  // namespace
}  // namespace gaso::test

// What a shader reads, and how few operations that takes.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

using ir::Op;

constexpr int width = 41;
constexpr int height = 23;

Image gray_noise() { return noise_image(layout_of(width, height, "gray32f")); }

double mean_at(const ConstView& image, int x, int y, int radius) {
  double sum = 0;
  for (int j = -radius; j <= radius; ++j) {
    for (int i = -radius; i <= radius; ++i) sum += clamped(image, x + i, y + j, 0);
  }
  return sum / ((2 * radius + 1) * (2 * radius + 1));
}

TEST(Sampling, SharpenFollowsItsDefinition) {
  const Image in = noise_image(layout_of(width, height, "rgb8"));
  const auto expected = [&](int x, int y, int c) {
    const double around = clamped(in, x + 1, y, c) + clamped(in, x - 1, y, c) +
                          clamped(in, x, y + 1, c) + clamped(in, x, y - 1, c);
    return std::clamp(5 * clamped(in, x, y, c) - around, 0.0, 255.0);
  };
  EXPECT_TRUE(matches(ShaderFile(sharpen_glsl).interpret(in, "gain=4"), expected));
}

TEST(Sampling, SharpenHoldsNoTraceOfTheSize) {
  const ShaderFile file(sharpen_glsl);
  const ir::Function stage = file.stage(layout_of(1920, 1080, "rgb8"));
  EXPECT_EQ(count_of(stage, Op::load), 15);
  EXPECT_TRUE(stage.uniforms.empty());
  for (const Size size : {Size{1, 1}, Size{41, 7}, Size{7681, 4319}, Size{1 << 24, 3}}) {
    EXPECT_EQ(ir::print(file.stage(layout_of(size.width, size.height, "rgb8"))), ir::print(stage));
  }
}

TEST(Sampling, LoopedMeanIsNineLoadsAndAWholeSum) {
  const ShaderFile file(shader_with(mean_body, "const int radius = 1;"));
  const ir::Function stage = file.stage(layout_of(3840, 2160, "gray8"));
  EXPECT_EQ(std::ranges::count(stage.nodes, Op::load, &ir::Node::op), 9) << ir::print(stage);
  EXPECT_EQ(std::ranges::count(stage.nodes, ir::Type::f32, &ir::Node::type), 0) << ir::print(stage);
  EXPECT_LE(stage.size(), 40) << ir::print(stage);

  const Image in = noise_image(layout_of(width, height, "gray8"));
  EXPECT_TRUE(matches(file.interpret(in),
                      [&](int x, int y, int) { return std::round(mean_at(in, x, y, 1)); }));
}

TEST(Sampling, ALoopAroundThePixelIsUnrolled) {
  const ShaderFile file(shader_with(R"(
    for (int y = at.y - 1; y <= at.y + 1; y++)
      for (int x = at.x + 1; x > at.x - 2; x--) color += texelFetch(image, ivec2(x, y), 0) / 9;)"));
  const Image in = gray_noise();
  const ir::Function stage = file.stage(in.layout());
  EXPECT_EQ(count_of(stage, Op::load), 9);
  EXPECT_EQ(count_of(stage, Op::loop) + count_of(stage, Op::to_float), 0);
  EXPECT_TRUE(
      matches(file.interpret(in), [&](int x, int y, int) { return mean_at(in, x, y, 1); }, 1e-6));
}

TEST(Sampling, BlendsCountAgainstUnrolling) {
  const ShaderFile file(
      shader_with("for (int i = 0; i < 100; i++) color += texture(image, uv + i * p.rg);"));
  EXPECT_LT(file.stage(layout_of(width, height, "rgba8")).size(), 2500);
}

TEST(Sampling, LargeAndVariableWindowsNeedNoBlending) {
  const ShaderFile file(shader_with(mean_body, "uniform int radius;"));
  const Image in = gray_noise();
  const auto mean = [&](int x, int y, int) { return mean_at(in, x, y, 12); };
  for (const char* arguments : {"radius=12", "radius=$r"}) {
    const ir::Function stage = file.stage(in.layout(), arguments);
    EXPECT_GE(count_of(stage, Op::loop), 1) << arguments;
    EXPECT_EQ(count_of(stage, Op::floor), 0) << arguments;
    EXPECT_LT(stage.size(), 300) << arguments;
  }
  EXPECT_TRUE(matches(file.interpret(in, "radius=12"), mean, 1e-5));
  EXPECT_TRUE(matches(file.interpret(in, "radius=$r", {{"r", 12}}), mean, 1e-5));
}

TEST(Sampling, AFloatCounterBecomesTheIteration) {
  const ShaderFile file(
      shader_with("for (float i = -300.0; i <= 300.0; i += 2.0) color += texture(image, uv + "
                  "vec2(i, 0) * texel);"));
  const Image in = gray_noise();
  const ir::Function stage = file.stage(in.layout());
  EXPECT_EQ(count_of(stage, Op::load), 1);
  EXPECT_EQ(count_of(stage, Op::carried), 1);
  EXPECT_EQ(std::ranges::find(stage.nodes, Op::loop, &ir::Node::op)->immediate, 301);
  const auto sum = [&](int x, int y, int) {
    double total = 0;
    for (int i = -300; i <= 300; i += 2) total += clamped(in, x + i, y, 0);
    return total;
  };
  EXPECT_TRUE(matches(file.interpret(in), sum, 1e-5));
}

struct Read {
  const char* code;
  double dx;  // Where it reads, from the pixel itself.
  double dy;
  int loads;
};

TEST(Sampling, WaysToNameANeighbour) {
  const Image in = gray_noise();
  for (const auto& [code, dx, dy, loads] : std::initializer_list<Read>{
           {"texture(image, uv + vec2(2, -1) / size)", 2, -1, 1},
           {"texture(image, (gl_FragCoord.xy + vec2(-3, 1)) / resolution)", -3, 1, 1},
           {"texture(image, gl_FragCoord.xy * (1.0 / resolution))", 0, 0, 1},
           {"texture(image, uv + vec2(0.024390244, 0))", 1, 0, 1},
           {"texture(image, clamp(uv + texel, 0.0, 1.0))", 1, 1, 1},
           {"texture(image, (floor(uv * size) + 1.5) * texel)", 1, 1, 1},
           {"texture(image, uv + vec2(0.25, 0) * texel, 2.0)", 0.25, 0, 2},
           {"texture(image, uv + vec2(-1.5, 0.3) * texel)", -1.5, 0.3, 4},
           {"texture(image, uv + vec2(0.001, 0) * texel)", 0.001, 0, 2},
           {"textureLod(image, uv, 3.0)", 0, 0, 1},
           {"textureOffset(image, uv, ivec2(-2, 3))", -2, 3, 1},
           {"textureOffset(image, uv, ivec2(-2, 3), 1.0)", -2, 3, 1},
           {"textureLodOffset(image, uv, 1.0, ivec2(1, 2))", 1, 2, 1},
           {"textureGrad(image, uv, texel, texel)", 0, 0, 1},
           {"textureGradOffset(image, uv, texel, texel, ivec2(4, -4))", 4, -4, 1},
           {"textureProj(image, vec3(uv * 3.0, 3.0))", 0, 0, 1},
           {"textureProjOffset(image, vec4(uv * 2.0, 9.0, 2.0), ivec2(1, 0))", 1, 0, 1},
           {"texelFetch(image, at + ivec2(-1, 2), 0)", -1, 2, 1},
           {"texelFetch(image, ivec2(uv * size) + 1, 0)", 1, 1, 1},
           {"texelFetch(image, ivec2(floor(uv * size) + 0.5), 0)", 0, 0, 1},
           {"texelFetch(image, ivec2(gl_FragCoord.xy - 2.0), 0)", -2, -2, 1},
           {"texelFetch(image, clamp(at - 1, ivec2(0), textureSize(image, 0) - 1), 0)", -1, -1, 1},
           {"texelFetchOffset(image, at, 0, ivec2(3, -3))", 3, -3, 1},
           {"textureGather(image, uv).xxxx", 0, 1, 1},
           {"textureGather(image, uv + 0.5 * texel, 1).yyyy", 1, 1, 1},
           {"textureGather(image, uv - 0.5 * texel).zzzz", 0, -1, 1},
           {"textureGatherOffset(image, uv, ivec2(2, 3)).wwww", 2, 3, 1},
           {"textureGatherOffsets(image, uv, four).yyyy", -2, 1, 1},
       }) {
    SCOPED_TRACE(code);
    const ShaderFile file(shader_with(
        fmt::format("color = {};", code),
        "uniform vec2 resolution = vec2(41, 23); "
        "const ivec2 four[4] = ivec2[](ivec2(0), ivec2(-2, 1), ivec2(3), ivec2(1, 0));"));
    const auto expected = [&](int x, int y, int) { return bilinear(in, x + dx, y + dy, 0); };
    EXPECT_TRUE(matches(file.interpret(in), expected, loads == 1 ? 0 : 1e-6));

    const ir::Function stage = file.stage(in.layout());
    EXPECT_EQ(count_of(stage, Op::load), loads) << ir::print(stage);
    for (const Op op : {Op::to_float, Op::uniform, Op::min, Op::max}) {
      EXPECT_EQ(count_of(stage, op), 0) << ir::print(stage);
    }
  }
}

TEST(Sampling, AnotherSizeIsBilinear) {
  const ShaderFile file(shader_with("color = p;"));
  const Image in = noise_image(layout_of(60, 24, "gray32f"));
  for (const Size size : {Size{120, 48}, Size{30, 8}, Size{90, 16}, Size{97, 71}, Size{1, 1}}) {
    const std::string arguments = fmt::format("width={}, height={}", size.width, size.height);
    const auto expected = [&](int x, int y, int) {
      return bilinear(in, (x + 0.5) * 60 / size.width - 0.5, (y + 0.5) * 24 / size.height - 0.5, 0);
    };
    EXPECT_TRUE(matches(file.interpret(in, arguments), expected, 1e-5)) << arguments;
  }
  EXPECT_EQ(ir::print(file.stage(in.layout(), "width=90, height=48")),
            ir::print(file.stage(layout_of(1280, 720, "gray32f"), "width=1920, height=1440")));
}

TEST(Sampling, FlipsBlocksAndTransposesAreSingleLoads) {
  const Image in = noise_image(layout_of(24, 24, "gray32f"));
  using Expected = std::function<double(int, int, int)>;
  for (const auto& [code, expected] : std::initializer_list<std::pair<const char*, Expected>>{
           {"1.0 - uv", [&](int x, int y, int) { return clamped(in, 23 - x, 23 - y, 0); }},
           {"uv.yx", [&](int x, int y, int) { return clamped(in, y, x, 0); }},
           {"(floor(uv * size / 5.0) * 5.0 + 2.5) * texel",
            [&](int x, int y, int) { return clamped(in, x / 5 * 5 + 2, y / 5 * 5 + 2, 0); }},
           {"(min(at % 2 * 1000000000, 23) + 0.5) * texel",
            [&](int x, int y, int) { return clamped(in, x % 2 * 23, y % 2 * 23, 0); }},
           // This clamp lies inside the image, so it must stay.
           {"(clamp(at, 3, 20) + 0.5) * texel",
            [&](int x, int y, int) {
              return clamped(in, std::clamp(x, 3, 20), std::clamp(y, 3, 20), 0);
            }},
       }) {
    const ShaderFile file(shader_with(fmt::format("color = texture(image, {});", code)));
    EXPECT_TRUE(matches(file.interpret(in), expected)) << code;
    EXPECT_EQ(count_of(file.stage(in.layout()), Op::load), 1) << code;
  }
}

// In floats, `uv * size - 0.5` falls just below some pixels, where the fraction is nearly 1.
TEST(Sampling, AFractionAgreesWithItsPixel) {
  const ShaderFile file(shader_with(R"(
    vec2 f = fract(uv * size + 0.5);
    vec4 g = textureGather(image, uv);
    color = vec4(mix(mix(g.w, g.z, f.x), mix(g.x, g.y, f.x), f.y));)"));
  const Image in = noise_image(layout_of(1001, 47, "gray32f"));
  EXPECT_TRUE(identical(file.interpret(in), in));
}

// As AMD's CAS and NVIDIA's scaler do it.
TEST(Sampling, AGatherAtTheCentreOfAComputedTexelStartsThere) {
  const Image in = noise_image(layout_of(1001, 47, "gray32f"));
  for (const std::string_view texel :
       {"floor(uv * size * 0.37)", "vec2(uvec2(at) / 3u * 2u - 1u + 1u)"}) {
    const auto result = [&](std::string_view read) {
      return ShaderFile(shader_with(fmt::format("vec2 c = {}; color = vec4({});", texel, read)))
          .interpret(in);
    };
    EXPECT_TRUE(identical(result("textureGather(image, (c + 0.5) * texel).w"),
                          result("texelFetch(image, ivec2(c), 0).r")));
  }
}

TEST(Sampling, ComputedCoordinatesAreBilinearOnTheirAxisAlone) {
  const ShaderFile file(shader_with("color = texture(image, uv + vec2(p.r - 0.5, 0));"));
  const Image in = gray_noise();
  const auto expected = [&](int x, int y, int) {
    return bilinear(in, x + (clamped(in, x, y, 0) - 0.5) * width, y, 0);
  };
  EXPECT_TRUE(matches(file.interpret(in), expected, 2e-5));
  EXPECT_EQ(count_of(file.stage(in.layout()), Op::load), 3);
}

TEST(Sampling, WildCoordinatesReadTheEdge) {
  const Image in = image_of(layout_of(6, 1, "gray32f"), {1e30, -1e30, INFINITY, NAN, 5, 3e9});
  const ShaderFile file(shader_with("color = texture(image, vec2(p.r, -p.r));"));
  EXPECT_TRUE(
      identical(file.interpret(in), image_of(in.layout(), {3e9F, 1e30F, 3e9F, 1e30F, 3e9F, 3e9F})));
  const ShaderFile fetch(shader_with("color = texelFetch(image, ivec2(p.r) , 0);"));
  EXPECT_TRUE(identical(fetch.interpret(in),
                        image_of(in.layout(), {3e9F, 1e30F, 3e9F, 1e30F, 3e9F, 3e9F})));
}

TEST(Sampling, DerivativesSpanPairsOfPixels) {
  const Image in = gray_noise();
  const auto across = [&](int x, int y, int) {
    return clamped(in, x | 1, y, 0) - clamped(in, x & ~1, y, 0);
  };
  const auto down = [&](int x, int y, int) {
    return clamped(in, x, y | 1, 0) - clamped(in, x, y & ~1, 0);
  };
  const auto both = [&](int x, int y, int) {
    return std::abs(across(x, y, 0)) + std::abs(down(x, y, 0));
  };
  const auto run = [&](const char* body) { return ShaderFile(shader_with(body)).interpret(in); };
  EXPECT_TRUE(matches(run("color = dFdx(p);"), across, 1e-6));
  EXPECT_TRUE(matches(run("for (int i = 0; i < 2; i++) color += dFdy(p) * i;"), down, 1e-6));
  EXPECT_TRUE(matches(run("color = fwidth(p);"), both, 1e-6));
}

}  // namespace
}  // namespace gaso::test

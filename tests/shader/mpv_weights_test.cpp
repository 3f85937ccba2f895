// Shaders with thousands of weights in their text.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <random>

#include "engine/build_graph.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

std::vector<float> random_weights(std::size_t count) {
  std::mt19937 random;
  std::uniform_real_distribution<float> weight(-0.25, 0.25);
  std::vector<float> weights(count);
  for (float& one : weights) one = weight(random);
  return weights;
}

using ManyWeights = OnEveryDevice;
GASO_ON_EVERY_DEVICE(ManyWeights);

// As NNEDI3: each neuron has two sums over a window of 8×3 pixels, and votes.
constexpr int neurons = 48;
constexpr int window = 24;

std::string voting_shader(const std::vector<float>& weights) {
  std::string text =
      "//!HOOK LUMA\n//!BIND HOOKED\nvec4 hook() {\nfloat a, b, all = 0, votes = 0;\n";
  for (int i = 0; i < window; ++i)
    text += fmt::format("float s{} = HOOKED_texOff(vec2({}, {})).r;\n", i, i % 8 - 3, i / 8 - 1);
  for (auto weight = weights.begin(); weight != weights.end();) {
    for (const char sum : {'a', 'b'}) {
      text += fmt::format("{} = 0.125", sum);
      for (int i = 0; i < window; ++i)
        text += fmt::format(" + s{} * intBitsToFloat({})", i, std::bit_cast<int>(*weight++));
      text += ";\n";
    }
    text += "a = exp(a); all += a; votes += a * (b / (1.0 + abs(b)));\n";
  }
  return text + "return vec4(0.5 + votes / all);\n}\n";
}

TEST_P(ManyWeights, NeuronsThatVoteAreALoop) {
  const std::vector<float> weights = random_weights(std::size_t{2} * neurons * window);
  const ShaderFile file(voting_shader(weights));
  const Layout layout = layout_of(150, 6, "gray16f");
  const Image in = noise_image(layout);
  const auto expected = [&](int x, int y, int) {
    double all = 0;
    double votes = 0;
    for (auto weight = weights.begin(); weight != weights.end();) {
      std::array sums{0.125, 0.125};
      for (double& sum : sums) {
        for (int i = 0; i < window; ++i)
          sum += *weight++ * clamped(in, x + i % 8 - 3, y + i / 8 - 1, 0);
      }
      all += std::exp(sums[0]);
      votes += std::exp(sums[0]) * sums[1] / (1 + std::abs(sums[1]));
    }
    return 0.5 + votes / all;
  };
  const Image out = run(file.pipeline(), in);
  EXPECT_TRUE(matches(out, expected, 0x1p-11));
  EXPECT_TRUE(identical(out, file.interpret(in)));
  EXPECT_TRUE(matches(run(file.pipeline("fast=true"), in), expected, 0x1p-11));

  const graph::Graph graph = engine::build_graph(file.pipeline(), layout, DiskCache());
  int loops = 0;
  for (graph::StageId id = 0; id < graph.size(); ++id)
    loops += count_of(graph[id].body, ir::Op::loop);
  EXPECT_EQ(loops, 1);
}

// Enough unused constants send all the others past glslang; see shader/many_constants.hpp.
TEST_P(ManyWeights, ConstantsOfEveryKindKeepTheirValues) {
  const auto result = [](int unused) {
    std::string body = "vec4 idle = p;\n";
    for (int i = 0; i < unused; ++i) body += fmt::format("idle += vec4({}, 0.5, 2, 3);\n", i);
    body += R"(
      const float table[3] = float[](0.25, 0.5, 0.75);
      int n = int(p.r * 255.0) * -70001 + 9;
      color = mat3x4(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3) * p.rgb;
      color.xy += p.rgb * mat2x3(1, 2, 3, 4, 5, 6.5) + dot(p.gb, vec2(0.3, -1e-3));
      color.z += float(f16vec2(f16vec2(p.rg) * f16vec2(0.3337, 6.1e-6)).x) + table[n & 1];
      color.w += float((uint(n) * 4000000001u + 7u) >> 24) + fma(p.b, intBitsToFloat(1036208225), 0.7);)";
    const ShaderFile file(fmt::format(R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
uniform sampler2D image;
out vec4 color;
void main() {{ vec4 p = texelFetch(image, ivec2(gl_FragCoord), 0); {} }})",
                                      body));
    return run(file.pipeline(), noise_image(layout_of(9, 5, "rgba32f")));
  };
  EXPECT_TRUE(identical(result(300), result(0)));
}

}  // namespace
}  // namespace gaso::test

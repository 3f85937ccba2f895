// fast=true.
#include "engine/build_graph.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

using Fast = OnEveryDevice;
GASO_ON_EVERY_DEVICE(Fast);

const std::string functions = shader_with(R"(
  vec4 a = p + 0.25;
  color = vec4(exp(a.x) + log(a.y) + pow(a.z, a.w), sin(a.x) - cos(a.y) * tan(a.z),
               exp2(a.x) / log2(a.y + 2.0) - pow(-a.z, 3.0),
               min(sqrt(a.x), inversesqrt(a.y)) + max(a.z, a.w));)");

TEST_P(Fast, IsCloseToTheExactResult) {
  const Image in = noise_image(layout_of(70, 9, "rgba32f"));
  const ShaderFile file(functions);
  const Image exact = file.interpret(in);
  EXPECT_TRUE(matches(
      run(file.pipeline("fast=true"), in),
      [&](int x, int y, int c) { return read_sample(exact, x, y, c); }, 1e-5));
}

TEST_P(Fast, KeepsAnIndexInItsArray) {
  const ShaderFile file(shader_with(R"(
    const float steps[8] = float[](1, 2, 3, 4, 5, 6, 7, 8);
    color = vec4(steps[int(clamp(p.x, 0.7, 1.0) * 10.0 - 6.0) - 1], steps[int(41.0 / clamp(p.y + 41.0, 6.0, 41.0)) - 1], pow(p.z, p.z), 1);)"));
  const Image black = image_of(layout_of(1, 1, "rgb32f"), {0, 0, 0});
  EXPECT_TRUE(matches(run(file.pipeline("fast=true"), black), [](int, int, int) { return 1; }));
}

// An mpv shader that looks its pixels up in a texture of 3x2 texels.
std::string looking_up(std::string_view format, std::string_view border, std::string_view texels) {
  return fmt::format(
      "//!HOOK MAIN\n//!BIND HOOKED\n//!BIND T\n"
      "vec4 hook() {{ return texture(T, HOOKED_texOff(0).rg * 3.0 - 1.0).gbra; }}\n"
      "//!TEXTURE T\n//!SIZE 3 2\n//!FORMAT {}\n//!FILTER LINEAR\n//!BORDER {}\n{}\n",
      format, border, texels);
}

TEST_P(Fast, BlendsTheTexelsOfAConstantImageToEightBits) {
  const Image in = noise_image(layout_of(70, 9, "rgb32f"));
  for (const char* border : {"CLAMP", "REPEAT", "MIRROR"}) {
    for (const auto& [format, texels] :
         {std::pair{"rgb8", "001020 ff4080 30c0a0 905010 e0ff00 7000ff"},
          {"rg16hf", "0000003c 00380034 003c0000 003a0030 00340038 0030003a"}}) {
      const ShaderFile file(looking_up(format, border, texels));
      const Image exact = file.interpret(in);
      EXPECT_TRUE(matches(
          run(file.pipeline("fast=true"), in),
          [&](int x, int y, int c) { return read_sample(exact, x, y, c); }, 1.0 / 200))
          << format << ' ' << border;
    }
  }
}

TEST(FastStages, UseTheTextureUnitOnlyOnAGpu) {
  const ShaderFile file(looking_up("r8", "CLAMP", "001020ff4080"));
  for (const bool is_fast : {true, false}) {
    const graph::Graph graph = engine::build_graph(file.pipeline(is_fast ? "fast=true" : ""),
                                                   layout_of(8, 8, "rgb32f"), DiskCache());
    int on_gpu = 0;
    for (graph::StageId id = 0; id < graph.size(); ++id) {
      on_gpu += count_of(graph[id].gpu_body, ir::Op::texture);
      EXPECT_EQ(count_of(graph[id].body, ir::Op::texture), 0);
    }
    EXPECT_EQ(on_gpu, is_fast ? 1 : 0);
  }
}

TEST(FastStages, HaveEstimatesOnlyForAGpuAndOnlyInThatShader) {
  const ShaderFile file(functions);
  const Pipeline pipeline = file.pipeline("fast=true") | file.pipeline();
  const graph::Graph graph =
      engine::build_graph(pipeline, layout_of(8, 8, "rgba32f"), DiskCache::from_environment());
  const graph::Stage& fast = graph[graph.size() - 2];
  EXPECT_GT(count_of(fast.gpu_body, ir::Op::estimate), 10);
  EXPECT_EQ(count_of(fast.gpu_body, ir::Op::div) + count_of(fast.gpu_body, ir::Op::sqrt), 0);
  EXPECT_EQ(count_of(fast.body, ir::Op::estimate), 0);
  EXPECT_TRUE(graph[graph.size() - 1].gpu_body.results.empty());
}

}  // namespace
}  // namespace gaso::test

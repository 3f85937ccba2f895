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

// The interpreter is the reference for every schedule and back end.
#include "agreement.hpp"

#include <fmt/format.h>

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "gaso/io.hpp"
#include "host_cuda.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

// The second parameter splits the seeds, so that the parts can run side by side.
class Agreement : public testing::TestWithParam<std::tuple<std::string, unsigned>> {
 protected:
  static constexpr unsigned parts = 4;

  void SetUp() override {
    const std::string& name = std::get<0>(GetParam());
    if (name == "cuda_on_host") {
      if (!has_host_compiler()) GTEST_SKIP() << "there is no C++ compiler";
      backend = host_cuda_backend();
      return;
    }
    const Device device = Device::parse(name);
    if (const std::string problem = engine::problem_with(device); !problem.empty())
      GTEST_SKIP() << problem;
    backend = engine::backend_for(device);
  }

  static unsigned part() { return std::get<1>(GetParam()); }

  BackendPointer backend;
};

INSTANTIATE_TEST_SUITE_P(, Agreement,
                         testing::Combine(testing::Values("cpu", "cuda", "cuda_on_host"),
                                          testing::Range(0U, 4U)),
                         [](const auto& instance) {
                           return std::get<0>(instance.param) + "_" +
                                  std::to_string(std::get<1>(instance.param));
                         });

TEST_P(Agreement, RandomChainsFusedAndUnfused) {
  for (unsigned seed = part(); seed < seeds(48); seed += parts) {
    expect_random_chain_agrees(backend, seed, true);
    expect_random_chain_agrees(backend, seed, false);
  }
}

TEST_P(Agreement, RandomOperations) {
  for (unsigned seed = part(); seed < seeds(16); seed += parts)
    expect_random_operations_agree(backend, seed);
}

TEST_P(Agreement, GeneralGraphs) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(900, 150, "rgb8"), "gaussian(1) | resize(short=40, method=lanczos) | unsharp(1)"},
      {layout_of(61, 45, "rgb8", 2), "resize(short=100) | center_crop(90, 90) | flip(x)"},
      {layout_of(700, 301, "gray32f"), "resize(37, 20, method=lanczos)"},
      {layout_of(333, 201, "yuv420p"), "letterbox(96, 96)"},
      {layout_of(500, 9, "rgba16"), "assume(alpha=straight) | resize(211, 4, method=area)"},
      {layout_of(301, 77, "gray8"), "rotate(180) | resize(150, 30, method=nearest)"},
      {layout_of(1500, 400, "gray8"), "resize(40, 13)"},
      {layout_of(3, 2, "rgb16f"), "resize(50, 31, method=lanczos) | pad(1, 0, 0, 2)"},
      {layout_of(1700, 90, "rgb8"), "resize(short=40) | center_crop(32, 16) | gamma(2)"},
      {layout_of(64, 48, "rgb8"), "letterbox(64, 64) | cast(f16)"},
  };
  for (unsigned index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(chain);
    const graph::Graph graph = engine::build_graph(Pipeline::parse(chain), layout, {}, {}, nullptr,
                                                   {graph::Sizes::general});
    expect_agreement(backend, graph, noise_image(layout, index));
  }
}

TEST_P(Agreement, ChainsOverManyBlocks) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(1100, 70, "gray8"), "box(3, round=down)"},
      {layout_of(300, 70, "rgba8"), "separable([1,4,6,4,1])"},
      {layout_of(1100, 40, "gray8"), "median(3)"},
      {layout_of(640, 24, "nv12", 2),
       "convert(rgb32f, chroma=nearest) | resize(320, 12, method=area) | normalize(0.4, 0.2) | "
       "planar"},
      {layout_of(1700, 70, "gray16"),
       "gaussian(2, border=reflect101) | median(3) | box(5, border=zero)"},
      {layout_of(300, 70, "rgb8"),
       "resize(600, 140, method=lanczos) | gaussian(1.5) | convolve([[-1,3,-1]])"},
      {layout_of(1700, 140, "gray32f"), "flip(both) | gaussian(1) | resize(613, 77)"},
      {layout_of(13000, 3, "graya8"), "box(3, border=wrap) | crop(3, 1, 12900, 2)"},
      {layout_of(301, 90, "rgba8"), "unsharp(1)"},
      {layout_of(601, 90, "gray8", 2), "harris(border=reflect101)"},
      {layout_of(603, 75, "rgb8"), "gaussian(1, border=zero) | invert"},
      {layout_of(300, 150, "gray32f"), "gaussian(3, border=symmetric) | crop(0, 3, 300, 140)"},
      {layout_of(803, 205, "rgb8"), "resize(301, 77, method=lanczos)"},
      {layout_of(640, 330, "gray16"), "resize(400, 203) | flip(y)"},
      {layout_of(300, 900, "graya8"), "resize(290, 41)"},
      {layout_of(1101, 33, "rgb8"), "box(3) | cast(f32)"},
      {layout_of(403, 61, "gray8"), "gaussian(7)"},
      {layout_of(403, 61, "rgb8"), "gaussian(0.6) | unsharp(2, amount=3)"},
      {layout_of(403, 21, "gray8"), "convolve([[-900, 32767, 700, -32768, 40000]], 1000, 0.1)"},
      {layout_of(403, 21, "gray16"), "unsharp(1, amount=4)"},
      {layout_of(803, 97, "rgb8"), "gaussian(25)"},
      {layout_of(802, 30, "rgb8"), "resize(1203, 45)"},
      {layout_of(802, 30, "gray8"), "resize(1203, 45, method=lanczos) | unsharp(1)"},
      {layout_of(1206, 30, "nv12"), "resize(804, 20) | crop(2, 0, 800, 20)"},
      {layout_of(400, 30, "gray8"), "resize(800, 60) | rotate(10)"},
      {layout_of(400, 60, "gray8"), "resize(800, 60) | resize(301, 21, method=nearest)"},
      {layout_of(800, 60, "gray8"), "resize(400, 60) | resize(397, 7, method=nearest)"},
      {layout_of(400, 60, "gray8"), "resize(600, 60) | flip(x) | crop(1, 0, 598, 3)"},
      {layout_of(1200, 30, "rgb8"), "linearize | resize(600, 15) | delinearize"},
      {layout_of(1700, 200, "gray8"),
       "median(7) | median(7) | crop(600, 70, 300, 64) | flip(both)"},
      {layout_of(150, 45, "rgb32f"), "gaussian(6, border=symmetric)"},
      {layout_of(70, 133, "rgba8"), "flip(x) | transpose"},
      {layout_of(130, 70, "rgba16"), "rotate(10) | resize(300, 40, method=nearest)"},
  };
  for (std::size_t index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(chain);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

// Unless their sizes vary widely, floats sum exactly in any order.
TEST_P(Agreement, FiltersOfTheWholeImage) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(701, 67, "gray8", 2), "histogram"},
      {layout_of(333, 70, "rgb8"), "histogram"},
      {layout_of(67, 9, "rgba8"), "histogram(100)"},
      {layout_of(67, 9, "nv12"), "histogram"},
      {layout_of(300, 240, "gray16"), "histogram(20000)"},
      {layout_of(67, 9, "graya32f"), "levels(0.1, 0.9) | histogram"},
      {layout_of(1100, 43, "gray8", 2), "stats"},
      {layout_of(530, 35, "rgb8"), "stats"},
      {layout_of(530, 35, "rgba16"), "stats"},
      {layout_of(67, 9, "nv12"), "stats"},
      {layout_of(131, 43, "rgb16f"), "gamma(0.2) | stats"},
      {layout_of(530, 70, "gray32f"), "gamma(0.1) | stats"},
      {layout_of(300, 70, "gray8", 2), "integral"},
      {layout_of(131, 70, "rgb16"), "integral"},
      {layout_of(1100, 35, "grayap32f"), "gamma(0.1) | integral"},
      {layout_of(35, 1100, "rgb16f"), "gamma(0.2) | integral"},
      {layout_of(67, 35, "rgba8", 2), "box(3) | equalize | invert"},
      {layout_of(67, 35, "rgb8"), "box(3) | threshold(otsu)"},
      {layout_of(67, 35, "gray32f"), "threshold(otsu)"},
      {layout_of(131, 70, "rgb8", 2), "box(3) | clahe(3, [3, 2])"},
      {layout_of(67, 35, "gray16f"), "box(3) | clahe(2, 2)"},
      {layout_of(300, 70, "rgb8", 2), "gaussian(1) | canny(0.2, 0.9)"},
  };
  for (std::size_t index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(describe(layout) + " through " + chain);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

// Where 41% of pixels are candidates, paths begin to span the image, and wind the most.
TEST_P(Agreement, HysteresisInAMaze) {
  const Layout layout = layout_of(319 + static_cast<int>(part()), 150, "gray16", 2);
  graph::Graph graph(layout);
  const double share = std::array{0.3, 0.41, 0.45, 0.8}[part()];
  const auto mark = [&](const ir::Values& pixel) {
    const ir::Value candidate = to_int(pixel[0] < std::floor(65536 * share));
    return ir::Values{select(pixel[0] < 20, tasks::Hysteresis::seed, candidate)};
  };
  const graph::Picture marks{layout_of(layout.width, layout.height, "gray8", 2),
                             {map_pixels(graph, "marks", graph.input().stage(), mark)}};
  graph.set_output(graph.add_task("hysteresis", tasks::Hysteresis{}, {marks}));
  expect_agreement(backend, graph, noise_image(layout, part()));
}

// A GPU's wider windows must not carry an infinity further, nor change the sign of a zero.
TEST_P(Agreement, ResizesOfFloatsThatAreNotPlain) {
  const Layout layout = layout_of(160, 120, "gray32f");
  Image input = noise_image(layout);
  auto* samples = reinterpret_cast<float*>(input.view().planes[0].data);
  std::fill_n(samples, 160 * 40, -0.0F);
  for (int index = 160 * 60; index < 160 * 120; index += 2711) samples[index] = INFINITY;
  const std::array<std::string, parts> chains{
      "resize(61, 47, method=bilinear)", "resize(70, 50, method=area)",
      "resize(50, 301, method=bilinear)", "resize(60, 45, method=lanczos)"};
  expect_agreement(backend, engine::build_graph(Pipeline::parse(chains[part()]), layout, {}),
                   input);
}

TEST_P(Agreement, StagesKnowTheirPlace) {
  const Layout layout = layout_of(70 + static_cast<int>(part()), 9, "gray32f", 3);
  graph::Graph graph(layout);
  graph::StageBuilder stage(graph, "place", {layout.width, layout.height});
  const ir::Value place = stage.y() * 100 + stage.x();
  graph.set_output({layout, {stage.finish(ir::Values{to_float(place)})}});
  expect_agreement(backend, graph, noise_image(layout));
}

// Each stage would go wrong in the surplus rows of a group, or in lanes that have left a loop.
TEST_P(Agreement, ShadersThatNeedRealPixels) {
  const std::array<std::string, parts> bodies{
      "color = texture(image, uv.yx);",
      "for (int y = p.y; y != size.y - 1; ++y) color += texelFetch(image, ivec2(p.x, y), 0) / 16;",
      "for (int i = p.x % 5; i != 5; ++i) for (int j = i; j != 5; ++j) color += texture(image, uv "
      "* j / 4) / 16;",
      "const float rows[3] = float[](.2, .9, .5); color = rows[p.y % 3] * texture(image, vec2(uv.y "
      "* uv.y, uv.x));"};
  const TemporaryFolder folder;
  folder.write("test.glsl",
               "#version 330\nuniform sampler2D image; in vec2 uv; out vec4 color;\n"
               "void main() { ivec2 p = ivec2(gl_FragCoord.xy), size = textureSize(image, 0); "
               "color = vec4(0);" +
                   bodies[part()] + "}");
  const Layout layout = layout_of(part() == 0 ? 13 : 130, part() == 0 ? 130 : 13, "gray8");
  for (const std::string after : {"", " | box(3)"}) {
    const Pipeline pipeline = Pipeline::parse(
        R"(invert | shader("test.glsl", width=130, height=13))" + after, folder.path());
    expect_agreement(backend, engine::build_graph(pipeline, layout, DiskCache::from_environment()),
                     noise_image(layout));
  }
}

TEST_P(Agreement, AtomicsAndLongSums) {
  std::string sum = "0.0";
  for (int i = 0; i < 2100; ++i) {
    sum += fmt::format("{}HOOKED_texOff(vec2({}, {})).x * {}e-6", i % 50 == 0 ? ";\nc += " : " + ",
                       i % 5 - 2, i % 3, i + 1);
  }
  const std::array<std::string, parts> bodies{
      "atomicAdd(n[i], -i); atomicXor(n[7 - i], i); c = n[i];",
      "atomicMin(n[i], i - 3); atomicAnd(n[7 - i], ~i); c = n[i];",
      "n[i] = int(gl_LocalInvocationIndex); c = n[7 - i];", "c = " + sum + ";"};
  const TemporaryFolder folder;
  folder.write("test.glsl",
               "//!HOOK LUMA\n//!BIND HOOKED\n//!COMPUTE 8 4\nshared int n[8];\n"
               "void hook() { int i = int(HOOKED_texOff(0).x * 7.9); float c;" +
                   bodies[part()] +
                   "imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(c)); }");
  const Layout layout = layout_of(300, 7, "gray16f", 2);
  const Pipeline pipeline = Pipeline::parse(R"(shader("test.glsl"))", folder.path());
  expect_agreement(backend, engine::build_graph(pipeline, layout, DiskCache::from_environment()),
                   noise_image(layout));
}

TEST_P(Agreement, LargeWindows) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(2300, 21, "gray8"), "box(51) | erode(13, border=zero)"},
      {layout_of(531, 37, "rgb8"), "invert | dilate(77, border=wrap) | invert"},
      {layout_of(700, 19, "gray32f", 2), "box(101, border=reflect101)"},
      {layout_of(90, 30, "graya16f"), "erode(19, cross, symmetric)"},
      {layout_of(270, 11, "rgba8"), "assume(alpha=straight) | box(11, border=zero)"},
      {layout_of(2100, 3, "rgba32f"), "erode(1001)"},
      {layout_of(200, 30, "gray16"), "close(25, disk, zero)"},
      {layout_of(75, 9, "rgb8"), "median(11, reflect101)"},
      {layout_of(75, 9, "gray8"), "levels(0.45, 0.55) | median(15, zero)"},
      {layout_of(69, 5, "gray8"), "median(67)"},
      {layout_of(700, 50, "gray8"), "threshold(0.02) | erode(15, border=zero) | invert"},
      {layout_of(333, 70, "rgb8", 2),
       "invert | box(31, border=wrap) | normalize(0.4, 0.2) | planar"},
      {layout_of(333, 41, "gray8"), "cast(f32) | box(41, border=zero) | cast(u8)"},
      {layout_of(301, 41, "rgba8"),
       "dilate(15) | convert(gray8) | erode(41, shape=cross) | invert"},
      {layout_of(301, 41, "rgb16"), "invert | adaptive_threshold(31, 0.01)"},
  };
  for (std::size_t index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(chain);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

TEST_P(Agreement, BranchesAndGathersOfShaders) {
  const std::array<std::string, parts> bodies{
      "if (color.r > .7) color = sin(color * 9 + uv.x); else if (uv.y < .3) color = exp(cos(color "
      "+ uv.y));",
      "for (int i = 0; i < 40; ++i) { if (color.g < uv.x) color = fract(sin(color * 5 + i)); "
      "if (color.r > .9) break; }",
      "if (uv.x > .2) color = texture(image, uv * 1.2 + .1 * sin(uv.yx * 9)); color.r = "
      "pow(color.r, 2.2);",
      "color = pow(color, vec4(1.7)); if (uv.y > .8) for (int i = 0; i < 300; ++i) "
      "color = fract(color * 3.1 + texture(image, uv + i / 99.));"};
  const TemporaryFolder folder;
  folder.write("test.glsl",
               "#version 330\nuniform sampler2D image; in vec2 uv; out vec4 color;\n"
               "void main() { color = texture(image, uv);" +
                   bodies[part()] + "}");
  for (const char* format : {"rgb8", "gray16"}) {
    const Layout layout = layout_of(101, 37, format);
    const Pipeline pipeline = Pipeline::parse(R"(shader("test.glsl") | invert)", folder.path());
    expect_agreement(backend, engine::build_graph(pipeline, layout, DiskCache::from_environment()),
                     noise_image(layout));
  }
}

TEST_P(Agreement, WarpsTablesAndPyramids) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(131, 70, "rgb8", 2), "rotate(7, expand=false)"},
      {layout_of(134, 37, "rgb8"), "warp_perspective([[-1, 0, -3], [0, -1, 2], [0.001, 0, -1]])"},
      {layout_of(131, 70, "gray8"), "invert | rotate(50, method=bicubic, border=reflect101)"},
      {layout_of(67, 50, "graya8"),
       "warp_perspective([[1, 0.1, 3], [0, 1, -2], [0.002, 0, 1]], fill=0.3)"},
      {layout_of(131, 70, "rgb8"), "rotate(-35, border=clamp) | invert"},
      {layout_of(900, 140, "rgb8"), "rotate(3, expand=false) | dilate(7)"},
      {layout_of(131, 70, "graya8"), "sobel | rotate(20, border=wrap) | gaussian(1)"},
      {layout_of(331, 40, "gray16"), "resize(scale=0.37, method=lanczos) | flip(x)"},
      {layout_of(131, 30, "rgba8"), "resize(scale=1.3, method=bilinear) | rotate(180)"},
      {layout_of(90, 41, "gray16"),
       "warp_affine([[0.2, 0, 30], [0.05, 0.3, 9]], border=symmetric)"},
      {layout_of(67, 50, "rgb16f"), "pad(0, 9, 0, 9) | rotate(-20, border=wrap)"},
      {layout_of(131, 70, "rgba8"),
       "assume(alpha=straight) | rotate(100, method=nearest) | resize(40, 50)"},
      {layout_of(301, 45, "rgb8"), "gaussian(5, border=zero) | gamma(2.2)"},
      {layout_of(301, 45, "rgb8"), "invert | gamma(2.2) | levels(0.1, 0.9)"},
      {layout_of(301, 45, "rgba8"), "threshold(0.4) | levels(0.2, 0.9, 1.5) | invert | box(3)"},
      {layout_of(301, 45, "gray8"), "gamma(0.6) | convert(rgb8) | gamma(2.2) | crop(0, 0, 99, 40)"},
      {layout_of(301, 45, "rgb8"),
       "linearize | gamma(1.2) | delinearize | cast(u8) | exposure(-1)"},
      {layout_of(301, 45, "gray8"), "gamma(0.6) | resize(scale=0.7) | gamma(2.2)"},
      {layout_of(200, 150, "gray8"), "unsharp(20, 0.5) | equalize"},
      {layout_of(131, 35, "p010"),
       "assume(transfer=pq, primaries=bt2020) | tonemap(1000) | dither(8)"},
      {layout_of(131, 37, "rgb8"), "median(5) | transpose"},
      {layout_of(131, 37, "gray8"), "median(9, zero) | rotate(90)"},
      {layout_of(75, 131, "rgb8"), "rotate(90) | gamma(2.2) | crop(3, 5, 101, 67) | flip(y)"},
      {layout_of(53, 99, "rgba8"), "rotate(270) | median(3) | transpose | resize(30, 20)"},
      {layout_of(53, 99, "gray8"), "invert | transpose | cast(f32) | flip(x)"},
      {layout_of(300, 70, "gray8", 2), "close(21, disk) | median(13)"},
      {layout_of(70, 20, "rgb8"), "bilateral(3, 0.1)"},
  };
  for (std::size_t index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(chain);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

TEST_P(Agreement, WarpsByAMapThatAllFramesShare) {
  const int width = std::array{136, 140, 134, 72}[part()];
  const TemporaryFolder folder;
  const Image map = Pipeline::parse(fmt::format("cast(f32) | expr(\"c * {}.0 - 3.0\")", width / 2))(
      noise_image(layout_of(width, 21, "graya8")));
  save(map, folder / "map.npy");
  const Layout layout = layout_of(width, 70, "rgb8", 3);
  const std::string chain = fmt::format("remap(\"{}\")", (folder / "map.npy").string());
  expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                   noise_image(layout));
}

// A CPU takes these from copies of the image's sides, and gathers words that hold several pixels.
TEST_P(Agreement, WideRimsAndGathers) {
  const std::string border = std::array{"zero", "symmetric", "reflect101", "wrap"}[part()];
  const std::string format = std::array{"gray8", "rgb8", "graya8", "rgb16"}[part()];
  for (const std::string& chain :
       {"gaussian(7, border=" + border + ")", "median(5, " + border + ")",
        std::string("rotate(270)"), std::string("rotate(33, method=bicubic, fill=0.5)")}) {
    SCOPED_TRACE(chain);
    const Layout layout = layout_of(part() < 2 ? 150 : 41, 37, format);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

}  // namespace
}  // namespace gaso::test

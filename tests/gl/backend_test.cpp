#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "engine/explain.hpp"
#include "on_gl.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

// Fragment and compute shaders, and the language of the oldest drivers.
class Shaders : public OnGl, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    OnGl::SetUp();
    if (IsSkipped()) return;
    features.computes = GetParam() == "compute";
    if (features.computes && features.version < 310) GTEST_SKIP() << "it needs OpenGL ES 3.1";
    if (GetParam() == "es300") features.version = 300;
  }
};

INSTANTIATE_TEST_SUITE_P(, Shaders, testing::Values("fragment", "compute", "es300"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Shaders, EveryKindOfTextureKeepsItsBits) {
  for (const char* format : {"gray8", "graya8", "bgr8", "rgba8", "gray16", "rgb16", "graya16f",
                             "gray32f", "rgb32f", "rgbap32f", "nv12", "yuv422p10"}) {
    const Image input = noise_image(layout_of(14, 6, format, 5));
    const graph::Graph graph = graph_of("flip(y)", input.layout());
    EXPECT_TRUE(identical(compile(graph)(input), graph::evaluate(graph, input)));
  }
}

TEST_P(Shaders, AColumnMayBeASmallConstantLessAnother) {
  for (const int width : {2, 3, 8, 9}) {
    expect_agreement("flip(both)", layout_of(width, width, "gray8"));
    expect_agreement("rotate(90)", layout_of(width, width, "rgb16"));
  }
}

TEST_P(Shaders, TilesLeaveNoSeams) {
  features.largest_side = 16;
  expect_agreement("box(5, border=wrap) | rotate(30) | planar", layout_of(50, 35, "rgb8", 2));
  expect_agreement("resize(17, 33) | equalize", layout_of(33, 16, "gray8"));
}

TEST_P(Shaders, AStageMayHaveMoreChannelsThanThereAreTargets) {
  const Image input = noise_image(layout_of(9, 5, "gray8"));
  graph::Graph graph(input.layout());
  graph::Picture picture = graph.input();
  const auto spread = [](const ir::Values& pixel) {
    ir::Values channels;
    // Each is too much work to compute again for every reader.
    for (int index = 1; index <= 19; ++index) {
      channels.push_back(pixel[0] + 1000 * index);
      for (int round = 0; round < 8; ++round) channels.back() = channels.back() * -77 ^ pixel[0];
    }
    return channels;
  };
  const graph::StageId wide = map_pixels(graph, "wide", picture.stage(), spread);
  graph::StageBuilder stage(graph, "sum", {9, 5});
  ir::Value sum = stage.integer(0);
  for (int tap = 0; tap < 19; ++tap) {
    const int up = tap / 5;
    sum = sum * 3 + stage.load(wide, tap, stage.x() + tap % 5, stage.y() - up, ir::Border::wrap);
  }
  picture.stages = {stage.finish(ir::Values{(sum >> 3) & 255})};
  graph.set_output(picture);
  const Program program = compile(graph);
  EXPECT_EQ(program.launches(), 2);
  EXPECT_TRUE(identical(program(input), graph::evaluate(graph, input)));
}

TEST_P(Shaders, ALoopThatIsCutShortFailsTheRun) {
  const Image input(layout_of(3, 2, "gray32f"));
  graph::Graph graph(input.layout());
  graph::StageBuilder stage(graph, "count", {3, 2});
  const ir::Value steps = stage.uniform({ir::Type::i32, "steps"}) * stage.x() * stage.y();
  const ir::OpenLoop loop = stage.begin_loop(ir::Values{stage.real(0)});
  const ir::Values next{loop.carried[0] + 1};
  graph.set_output(
      {input.layout(), {stage.finish(stage.end_loop(loop, next, loop.iteration < steps))}});
  const Program program = compile(graph);
  Runner runner = program.runner();
  Image output(input.layout());
  const auto count_to = [&](double last) { runner.run(input, output, {{"steps", last / 2}}); };
  EXPECT_THAT([&] { count_to(2e9); }, fails_with("more steps than gl allows"));
  // Drivers have limits of their own, which must not pass for a result.
  for (const double last : {1000, 100000}) {
    try {
      count_to(last);
      EXPECT_EQ(samples_of(output).back(), last + 1);
    } catch (const Error& error) {
      EXPECT_GT(last, 1000) << error.what();
    }
  }
}

using Gl = OnGl;

// Drivers may flush denormals and treat NaN and infinity as they like, so none is compared.
TEST_F(Gl, OperationsOnIntegersAndHalvesAreExact) {
  using ir::Op;
  constexpr int width = 2000;
  Random random(1);
  Image input(layout_of(width, 1, "rgba16"));
  auto* words = reinterpret_cast<std::uint32_t*>(input.view().planes[0].data);
  for (int index = 0; index < 2 * width; ++index) words[index] = random.bits(ir::Type::i32);
  graph::Graph graph(input.layout());
  graph::StageBuilder stage(graph, "operations", {width, 16});
  const ir::Values pixel =
      stage.pixel(graph.input().stage(), stage.x(), stage.integer(0), ir::Border::inside);
  const ir::Value a = pixel[0] | pixel[1] << 16, b = pixel[2] | pixel[3] << 16;
  const ir::Value real = to_float(a) * bitcast(ir::Type::f32, ((b & 63) + 70) << 23);
  ir::Values values{floor_div(a, 7), to_int(real), stage.apply(Op::float_to_half, real),
                    bitcast(ir::Type::i32, stage.apply(Op::half_to_float, pixel[0] & 0xFBFF))};
  for (const Op op : {Op::add, Op::mul, Op::shift_left, Op::shift_right, Op::shift_right_unsigned,
                      Op::div_signed, Op::div_unsigned, Op::mul_high_unsigned, Op::less_unsigned}) {
    values.push_back(to_int(stage.apply(op, a, b)));
  }
  ir::Value result = a;
  for (int row = 0; const ir::Value value : values)
    result = select(equal(stage.y(), row++), value, result);
  graph.set_output({layout_of(width, 16, "graya16"),
                    {stage.finish(ir::Values{result & 65535, (result >> 16) & 65535})}});
  EXPECT_TRUE(identical(compile(graph)(input), graph::evaluate(graph, input)));
}

TEST_F(Gl, AnImageBeyondTheLargestTextureIsTiled) {
  expect_agreement("box(3, border=wrap) | transpose",
                   layout_of(features.largest_side + 9, 2, "gray8"));
}

TEST_F(Gl, FiltersOfManyPassesAgree) {
  expect_agreement("box(41) | erode(21)", layout_of(70, 50, "gray8"));
  expect_agreement("median(9)", layout_of(20, 12, "gray8"));
  expect_agreement("assume(alpha=straight) | gaussian(1)", layout_of(20, 12, "rgba16"));
  expect_agreement("resize(10, 6) | convert(rgb8)", layout_of(20, 12, "p010"), false);
}

TEST_F(Gl, RowsMayHaveGapsAndRunUpwards) {
  const Image input = noise_image(layout_of(12, 7, "rgb8"));
  Image output = noise_image(input.layout(), 1);
  Image expected = copy_to(Device::cpu(), output);
  const auto part_of = [](auto view, bool upwards) {
    view.layout.width = 9;
    view.planes[0].data = view.planes[0].row(upwards ? 6 : 0) + 3;
    view.planes[0].row_stride *= upwards ? -1 : 1;
    return view;
  };
  const graph::Graph graph = graph_of("invert", layout_of(9, 7, "rgb8"));
  Runner runner = compile(graph).runner();
  for (const bool upwards : {false, true}) {
    const ConstView from = part_of(input.view(), upwards);
    runner.run(from, part_of(output.view(), !upwards));
    copy(graph::evaluate(graph, from), part_of(expected.view(), !upwards));
    EXPECT_TRUE(identical(output, expected));
  }
}

TEST_F(Gl, AListHasItsOwnSizesAndValues) {
  features.largest_side = 32;
  const Image small = noise_image(layout_of(9, 20, "rgb8")),
              wide = noise_image(layout_of(70, 8, "rgb8"));
  const std::array<ConstView, 3> images{small, wide, small};
  const std::array gammas{0.5, 1.0, 2.0};
  const std::array variables{Variable("g", gammas)};
  const Pipeline pipeline = Pipeline::parse("gaussian(1) | equalize | resize(8, 6) | gamma($g)");
  const Layout any = layout_of(any_size, any_size, "rgb8", 3);
  const Program program = engine::compile(pipeline, any, engine::build_graph(pipeline, any, {}),
                                          gl::make_backend(features), {});
  const Image results = program(images, variables);
  for (int index = 0; index < 3; ++index) {
    const graph::Graph alone = engine::build_graph(pipeline, images[index].layout, {});
    EXPECT_TRUE(within_a_level(frames_of(results.view(), index),
                               graph::evaluate(alone, images[index], {{"g", gammas[index]}})));
  }
}

TEST_F(Gl, FurtherInputsAndOutputsAreInHostMemory) {
  const Image input = noise_image(layout_of(9, 5, "rgb8", 2));
  const Image other = noise_image(layout_of(9, 5, "rgb8"), 1);
  const Pipeline pipeline = Pipeline::parse("blend($other, 0.5) | output($mixed) | box(3)");
  const CompileOptions options{.inputs = {{"other", other.layout()}}};
  Image mixed = allocate(input.layout(), Device::gl());
  Image expected(input.layout());
  const Program program = pipeline.compile(input.layout(), Device::gl(), options);
  EXPECT_EQ(program.device(), Device::gl());
  EXPECT_EQ(mixed.device(), Device::cpu());
  EXPECT_TRUE(within_a_level(
      program(input, {{"other", other}, {"mixed", mixed}}),
      graph::evaluate(engine::build_graph(pipeline, input.layout(), {}, options.inputs), input,
                      {{"other", other}, {"mixed", expected}})));
  EXPECT_TRUE(within_a_level(mixed, expected));
}

TEST_F(Gl, ThreadsShareAProgram) {
  const graph::Graph graph = graph_of("box(3)", layout_of(30, 20, "gray8"));
  const Program program = compile(graph);
  const auto agrees = [&](int seed) {
    const Image input = noise_image(program.input_layout(), seed);
    return identical(program(input), graph::evaluate(graph, input));
  };
  std::array<std::future<testing::AssertionResult>, 8> results;
  for (int seed = 0; auto& result : results)
    result = std::async(std::launch::async, agrees, seed++);
  for (auto& result : results) EXPECT_TRUE(result.get());
}

TEST_F(Gl, AForkedChildsExitLeavesTheParentWorking) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the child's leak check would miss the threads that a fork does not copy";
#endif
  const graph::Graph graph = graph_of("box(3)", layout_of(30, 20, "gray8"));
  const Program program = compile(graph);
  const Image input = noise_image(program.input_layout());
  const Image before = program(input);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) std::exit(7);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 7) << status;
  EXPECT_TRUE(identical(program(input), before));
}

TEST(GlPlan, PointFiltersJoinAPassAndStencilsDoNot) {
  const auto launches = [](const char* chain, bool fuse) {
    return engine::explain(Pipeline::parse(chain), layout_of(64, 64, "rgb8"), Device::gl(), {fuse})
        .kernels.size();
  };
  EXPECT_EQ(launches("invert | laplacian | gamma(2)", true), 1);
  EXPECT_EQ(launches("invert | laplacian | gamma(2)", false), 3);
  EXPECT_EQ(launches("laplacian | laplacian", true), 2);
}

TEST(GlPlan, APassReadsNoMoreImagesThanThereAreSamplers) {
  const Layout layout = layout_of(4, 4, "gray8");
  std::string chain = "invert";
  CompileOptions options;
  for (int index = 0; index < 20; ++index) {
    chain += fmt::format(" | blend($image{}, 0.5)", index);
    options.inputs[fmt::format("image{}", index)] = layout;
  }
  const graph::Graph graph =
      engine::build_graph(Pipeline::parse(chain), layout, {}, options.inputs);
  const lower::Plan plan = gl::make_plan(graph, true);
  ASSERT_EQ(plan.kernels.size(), 2);
  for (const lower::Kernel& kernel : plan.kernels)
    EXPECT_LE(kernel.buffers.size(), gl::most_samplers);
}

TEST(GlPlan, ALongChainReusesItsTextures) {
  const Pipeline chain =
      Pipeline::parse("median(3) | median(3) | median(3) | median(3) | median(3)");
  const lower::Plan plan =
      gl::make_plan(engine::build_graph(chain, layout_of(8, 8, "gray8"), {}), true);
  EXPECT_EQ(gl::TexturePlan(plan, {}).shapes.size(), 3);
}

TEST(GlPlan, ACudaKernelIsRefused) {
  const TemporaryFolder folder;
  folder.write("k.cu", "__global__ void k() {}");
  const Pipeline pipeline = Pipeline::parse(R"(cuda_kernel("k.cu", "k"))", folder.path());
  EXPECT_THAT([&] { engine::explain(pipeline, layout_of(4, 4, "rgb8"), Device::gl(), {}); },
              fails_with<UsageError>("gl cannot run; use --device cuda"));
}

}  // namespace
}  // namespace gaso::test

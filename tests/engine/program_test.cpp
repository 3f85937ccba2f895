#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>

#include "allocations.hpp"
#include "engine/backends.hpp"
#include "engine/benchmark.hpp"
#include "engine/build_graph.hpp"
#include "engine/explain.hpp"
#include "engine/program_state.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;
using Programs = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Programs);

TEST_P(Programs, ApplyTheBorderAndTheRoundingAtEveryStage) {
  const Image row = image_of(layout_of(4, 1, "gray8"), {90, 0, 0, 0});
  EXPECT_THAT(samples_of(run("box(3) | box(3)", row)), testing::ElementsAre(50, 30, 10, 0));
}

TEST_P(Programs, CopyTheInputIfThereIsNoFilter) {
  for (const char* format : {"rgb8", "nv12", "yuv422p10", "graya16f"}) {
    const Image input = noise_image(layout_of(131, 7, format, 2));
    EXPECT_TRUE(identical(run(Pipeline(), input), input)) << format;
  }
}

TEST_P(Programs, RunWithoutAllocating) {
  const TemporaryFolder folder;
  folder.write("gain.glsl",
               "uniform sampler2D s; uniform float g; varying vec2 p;\n"
               "void main() { gl_FragColor = g * texture2D(s, p); }");
  const Pipeline pipeline = Pipeline::parse(
      R"(resize(500, 400) | gaussian(1) | shader("gain.glsl", g=$gain) | clahe | canny(0.1, 0.2) | stats)",
      folder.path());
  const Image input = copy_to(device(), noise_image(layout_of(640, 480, "rgb8")));
  for (const bool fuse : {true, false}) {
    const Program program = pipeline.compile(input.layout(), device(), {fuse});
    Image output = allocate(program.output_layout(), device());
    EXPECT_GT(count_allocations([&] { program.runner(); }), 0);
    Runner runner = program.runner();
    const auto run_often = [&] {
      for (int call = 0; call < 20; ++call) runner.run(input, output, {{"gain", call * 0.1}});
    };
    run_often();  // Threads start on first use.
    EXPECT_EQ(count_allocations(run_often), 0);
    runner.wait();
  }
}

TEST_P(Programs, RefuseViewsThatDoNotFit) {
  const Layout layout = layout_of(8, 8, "gray8");
  Runner runner = Pipeline::parse("invert").compile(layout, device()).runner();
  Image image = allocate(layout, device());
  Image wider = allocate(layout_of(9, 8, "gray8"), device());
  View elsewhere = image;
  elsewhere.device = Device::cuda(7);
  EXPECT_THAT([&] { runner.run(wider, image); },
              fails_with<UsageError>("the input is 9x8 gray8, but"));
  EXPECT_THAT([&] { runner.run(image, wider); },
              fails_with<UsageError>("the output is 9x8 gray8, but"));
  EXPECT_THAT([&] { runner.run(image, elsewhere); }, fails_with<UsageError>("is on cuda:7"));
  EXPECT_THAT([&] { runner.run(image, image); }, fails_with<UsageError>("overlaps"));
}

TEST_P(Programs, RefuseYuvTaggedOtherwiseThanTheyWereCompiledFor) {
  Image input = copy_to(device(), noise_image(layout_of(8, 8, "nv12")));
  const Program program = Pipeline::parse("convert(rgb8)").compile(input.layout(), device());
  input.tags().matrix = Matrix::bt601;
  EXPECT_NO_THROW(program(input));
  input.tags().matrix = Matrix::bt709;
  EXPECT_THAT([&] { program(input); }, fails_with<UsageError>("other tags"));
}

TEST_P(Programs, AreSharedByThreads) {
  const Pipeline pipeline =
      Pipeline::parse(R"(gaussian(1) | expr("c * c") | equalize | resize(150, 90))");
  const Layout layout = layout_of(300, 220, "gray8");
  const Program program = pipeline.compile(layout, device());
  std::vector<std::future<Image>> results;
  results.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    results.push_back(std::async(std::launch::async, [&, seed] {
      // Half of them compile for themselves meanwhile.
      return (seed % 2 == 0 ? program
                            : pipeline.compile(layout, device()))(noise_image(layout, seed));
    }));
  }
  for (int seed = 0; seed < 8; ++seed) {
    EXPECT_TRUE(identical(results[seed].get(), interpret(pipeline, noise_image(layout, seed))));
  }
}

TEST_P(Programs, AreAsRightInTheLastRowOfMoreThanTwoBillionSamples) {
  constexpr int width = 65536;
  constexpr int height = 32772;
  const Image strip = noise_image(layout_of(width, 4, "gray8"));
  const auto rows_of = [&](Image& image, int top) {
    View view = image;
    view.layout.height = 4;
    view.planes[0].data = view.planes[0].row(top);
    return view;
  };
  Image input(layout_of(width, height, "gray8"));
  std::memset(input.view().planes[0].data, 0, packed_size(input.layout()));
  copy(strip, rows_of(input, height - 4));
  copy(strip, rows_of(input, 0));
  const Pipeline pipeline = Pipeline::parse("box(3, border=zero)");
  Image output = run(pipeline, input);
  const Image expected = interpret(pipeline, strip);
  EXPECT_TRUE(identical(rows_of(output, 0), expected));
  EXPECT_TRUE(identical(rows_of(output, height - 4), expected));
}

TEST_P(Programs, TakeMoreRowsAndFramesThanAGridHolds) {
  for (const Layout& layout :
       {layout_of(1, 2'200'000, "gray8"), layout_of(3, 2, "gray8", 70'000)}) {
    const Image input = noise_image(layout);
    const Pipeline pipeline = Pipeline::parse("flip(y)");
    EXPECT_TRUE(identical(run(pipeline, input), interpret(pipeline, input)));
  }
}

TEST_P(Programs, ComeFromTheCacheAtAnySizeAndSurviveItsDamage) {
  const TemporaryFolder folder;
  const Pipeline pipeline = Pipeline::parse("gaussian(1) | invert");
  const auto expect_right = [&](int width) {
    const Image input = noise_image(layout_of(width, 20, "rgb8"));
    const auto backend = engine::backend_for(device());
    const graph::Graph graph = engine::build_graph(pipeline, input.layout(), {});
    const Program program = engine::compile(lower::make_plan(graph, backend->target(), true),
                                            backend, DiskCache(folder.path()));
    EXPECT_TRUE(identical(program(input), interpret(pipeline, input)));
  };
  const auto entries = [&] {
    std::map<fs::path, std::uintmax_t> sizes;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
      if (entry.path().extension() == ".gaso-cache") sizes[entry.path()] = entry.file_size();
    }
    return sizes;
  };
  expect_right(100);
  const auto first = entries();
  ASSERT_FALSE(first.empty());
  expect_right(333);
  EXPECT_EQ(entries(), first);
  for (const auto& [path, size] : first) fs::resize_file(path, size / 2);
  expect_right(100);
  EXPECT_EQ(entries(), first);
}

TEST_P(Programs, AreExplainedAndTimedWithTheirLaunches) {
  const Pipeline pipeline = Pipeline::parse("box(3) | invert");
  const Image input = noise_image(layout_of(64, 32, "gray8", 2));
  for (const bool fuse : {true, false}) {
    const engine::Explanation explanation =
        engine::explain(pipeline, input.layout(), device(), {fuse});
    ASSERT_EQ(explanation.kernels.size(), fuse ? 1 : 2);
    EXPECT_EQ(explanation.kernels[0].bytes_read, 64 * 32 * 2);
    EXPECT_EQ(engine::benchmark(pipeline, input, device(), {fuse}).launches, fuse ? 1 : 2);
  }
}

TEST(Devices, OneAskedForByNameNeverFallsBack) {
  EXPECT_THAT([] { Pipeline().compile(layout_of(1, 1, "gray8"), Device::cuda(99)); },
              testing::Throws<Error>());
  EXPECT_THAT(engine::problem_with(Device::cuda(99)), testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace gaso::test

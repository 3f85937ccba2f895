#include "engine/devices.hpp"
#include "engine/explain.hpp"
#include "gaso/cuda.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

constexpr std::string_view kernels = R"(#include "place.cuh"
__global__ void mirror(gaso::Input in, gaso::Output out) {
  PLACE
  for (int c = 0; c < out.channels; ++c) out(x, y, c) = in(in.width - 1 - x, y, c);
})";

constexpr std::string_view mix = R"(#include "place.cuh"
extern "C" __global__ void mix(gaso::Input in, gaso::Output out, gaso::Values values) {
  PLACE
  out(x, y) = values.offset;
  for (int c = 0; c < in.channels; ++c) out(x, y) += values.weights[c] * in(2 * x, y, c);
})";

class KernelFiles {
 protected:
  KernelFiles() {
    folder_.write("place.cuh",
                  "#define PLACE const int x = blockIdx.x * blockDim.x + threadIdx.x, "
                  "y = blockIdx.y * blockDim.y + threadIdx.y; if (x >= out.width || y >= "
                  "out.height) return;\n");
    folder_.write("mirror.cu", kernels);
    folder_.write("mix.cu", mix);
    folder_.write("broken.cu",
                  "\n\n__global__ void broken(gaso::Input, gaso::Output) { nonsense; }");
  }

  Pipeline parse(std::string_view chain) const { return Pipeline::parse(chain, folder_.path()); }

 private:
  TemporaryFolder folder_;
};

class CudaKernel : public OnEveryDevice, protected KernelFiles {};
GASO_ON_DEVICES(CudaKernel, "cuda");

TEST_P(CudaKernel, StandsAnywhereInAChain) {
  const std::string mirror = R"(cuda_kernel("mirror.cu", "mirror"))";
  const std::vector<std::pair<std::string, std::string>> surroundings{
      {"", ""},
      {"box(3) | ", " | invert"},
      {"cast(f16) | ", " | planar"},
      {"convert(gray16) | ", " | resize(20, 9)"}};
  const Image input = noise_image(layout_of(75, 21, "rgb8", 3));
  for (const auto& [before, after] : surroundings) {
    const auto around = [&](std::string chain) {
      return parse(chain.insert(0, before).append(after));
    };
    EXPECT_TRUE(identical(run(around(mirror), input), interpret(around("flip(x)"), input)))
        << before << after;
  }
  EXPECT_TRUE(identical(run(parse(mirror + " | " + mirror), input), input));
}

TEST_P(CudaKernel, TakesValuesAndRunsOnTheChainsStream) {
  const Pipeline pipeline =
      parse(R"(cuda_kernel("mix.cu", "mix", width=2, format=gray32f, block=[4, 1],
                                                 weights=[1, $k, 100], offset=0.5))");
  const Image input =
      copy_to(device(), image_of(layout_of(4, 1, "rgb8"), {1, 2, 3, 0, 0, 0, 4, 5, 6, 0, 0, 0}));
  const Program program = pipeline.compile(input.layout(), device());
  Image output = allocate(program.output_layout(), device());
  const cuda::Stream stream(cuda::Context::primary());
  Runner runner = program.runner(stream.native());
  runner.run(input, output, {{"k", 0}});
  // Only work on this stream is captured.
  const auto graph = cuda::Graph::capture(stream, [&] { runner.run(input, output, {{"k", 10}}); });
  runner.wait();
  EXPECT_THAT(samples_of(copy_to(Device::cpu(), output)), testing::ElementsAre(301.5, 604.5));
  graph.launch(stream);
  runner.wait();
  EXPECT_THAT(samples_of(copy_to(Device::cpu(), output)), testing::ElementsAre(321.5, 654.5));
}

class CudaKernelSource : public testing::Test, protected KernelFiles {
 protected:
  auto explaining(const std::string& chain, Device device = Device::cuda()) const {
    return [=, this] { return engine::explain(parse(chain), layout_of(8, 8, "rgb8"), device, {}); };
  }
};

TEST_F(CudaKernelSource, IsRefusedWhereItCannotRun) {
  const std::string mirror = R"(cuda_kernel("mirror.cu", "mirror"))";
  EXPECT_THAT(explaining(mirror, Device::cpu()),
              fails_with<UsageError>("'mirror' runs only on a GPU"));
  EXPECT_EQ(engine::choose_device(parse(mirror), layout_of(8, 8, "rgb8")).device, Device::cuda());
  EXPECT_THAT(explaining("planar | " + mirror), fails_with<UsageError>("reads interleaved pixels"));
  EXPECT_THAT(explaining(R"(cuda_kernel("none.cu", "k"))"), fails_with("none.cu"));
  EXPECT_THAT(explaining(R"(cuda_kernel("mirror.cu", "a; b"))"),
              fails_with<UsageError>("not a kernel's name"));
  EXPECT_THAT(explaining(R"(cuda_kernel("mirror.cu", "k", block=[64, 32]))"),
              fails_with<UsageError>("1024 at most"));
  EXPECT_THAT(explaining(R"(cuda_kernel("mirror.cu", "k", a="b"))"),
              fails_with<UsageError>("values are numbers"));
}

TEST_F(CudaKernelSource, IsCompiledAndExplainedWithoutAGpu) {
  if (const auto problem = cuda::why_no_nvrtc()) GTEST_SKIP() << *problem;
  const auto kernels_run =
      explaining(R"(invert | cuda_kernel("mirror.cu", "mirror") | box(3))")().kernels;
  ASSERT_EQ(kernels_run.size(), 3);
  const engine::MachineCodeReport own = kernels_run[1].machine_code.value();
  EXPECT_GT(own.registers, 0);
  EXPECT_EQ(own.widest_load, 1);
  EXPECT_EQ(own.occupancy, 1);
  EXPECT_THAT(explaining(R"(cuda_kernel("broken.cu", "broken"))"),
              fails_with<UsageError>("broken.cu(3)"));
  EXPECT_THAT(explaining(R"(cuda_kernel("mirror.cu", "mirror", gain=2))"),
              fails_with<UsageError>(
                  "must be __global__ void mirror(gaso::Input, gaso::Output, gaso::Values)"));
  EXPECT_THAT(explaining(R"(cuda_kernel("mirror.cu", "absent"))"),
              fails_with<UsageError>("absent"));
}

}  // namespace
}  // namespace gaso::test

// The library on a real GPU.
#include <atomic>
#include <future>
#include <thread>

#include "base/shared_library.hpp"
#include "common.hpp"
#include "copy_checks.hpp"
#include "cuda/driver.hpp"

namespace gaso::cuda {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr auto source = R"(
extern "C" __global__ void add(int* p, int amount) { p[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

extern "C" __global__ void place(char* out, size_t pitch, int width, int height, int depth) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= width || y >= height || z >= depth) return;
  ((int*)(out + (z * height + y) * pitch))[x] = (z * height + y) * width + x;
}

extern "C" __global__ void through_shared(int* out, int last) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = threadIdx.x;
  dynamic[last - threadIdx.x] = 10 * threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = fixed[threadIdx.x ^ 1] + dynamic[last - (threadIdx.x ^ 1)];
}

struct Large { int values[2000]; };
extern "C" __global__ void pick(int* out, char index, Large large) { *out = large.values[1900 + index]; }

__device__ int total;
namespace tables { __constant__ int steps[3]; }
template <int N> __global__ void sum() { for (int i = 0; i < N; ++i) total += tables::steps[i]; }
)";

CUctx_st* current_context() {
  CUctx_st* current = nullptr;
  detail::system_driver().context_current(&current);
  return current;
}

class Gpu : public OnGpu {
 protected:
  static Module load(const Context& context) {
    return Module::from_source(context, source, {.names = {"sum<3>", "&tables::steps"}});
  }
  Kernel kernel(std::string_view name) {
    if (!module_) module_ = load(context());
    return module_->kernel(name);
  }
  Buffer<int> zeros(std::size_t size) const {
    Buffer<int> buffer(context(), size);
    fill_async(buffer, 0, stream());
    return buffer;
  }

 private:
  std::optional<Module> module_;
};

TEST(NoGpu, GivesOneReason) {
  const auto reason = why_unavailable();
  if (!reason) GTEST_SKIP() << "there is a GPU";
  EXPECT_EQ(device_count(), 0);
  EXPECT_TRUE(refuses<Error>(*reason, [] { Context::primary(); }));
}

TEST(GpuTests, HaveKernelsThatCompile) {
  GASO_NEED_NVRTC();
  EXPECT_FALSE(compile(source, {7, 5}, {.names = {"sum<3>", "&tables::steps"}}).cubin.empty());
}

TEST_F(Gpu, HasProperties) {
  const Properties& device = context().properties();
  EXPECT_GE(device_count(), 1);
  EXPECT_GE(driver_version(), detail::oldest_driver);
  EXPECT_FALSE(device.name.empty());
  EXPECT_EQ(device.max_block, (Extent{1024, 1024, 64}));
  EXPECT_EQ(device.shared_per_block, 48U << 10);
  EXPECT_LE(device.max_shared_per_block, device.shared_per_multiprocessor);
  EXPECT_LT(context().free_memory(), device.memory);
}

TEST_F(Gpu, CopiesFlatMemory) {
  check_flat_copies(stream());
  check_flat_copies(context());
}
TEST_F(Gpu, CopiesRegions) { check_copies_of_regions(stream()); }
TEST_F(Gpu, Fills) { check_fills(stream()); }

TEST_F(Gpu, LaunchesInThreeDimensions) {
  PitchedBuffer<int> out(context(), {37, 11, 5});
  kernel("place").launch(cover(out.extent(), {8, 4, 2}), stream(), out, out.pitch(), 37, 11, 5);
  std::vector<int> values(std::size_t{37} * 11 * 5);
  copy(out, values, stream());
  for (int i = 0; i < std::ssize(values); ++i) ASSERT_EQ(values[i], i);
}

TEST_F(Gpu, TakesPackedAndLargeArguments) {
  const Buffer<int> out = zeros(1);
  const struct {
    const int* data;
    int amount;
  } packed{out.data(), 5};
  kernel("add").launch_packed({}, stream(), std::as_bytes(std::span(&packed, 1)));
  EXPECT_THAT(download(out), ElementsAre(5));

  std::array<int, 2000> large{};
  large[1999] = 42;
  kernel("pick").launch({}, stream(), out, char{99}, large);
  EXPECT_THAT(download(out), ElementsAre(42));
}

TEST_F(Gpu, GivesAKernelAllItsSharedMemory) {
  const Buffer<int> out = zeros(2);
  const Kernel shared = kernel("through_shared");
  const std::size_t bytes = context().properties().max_shared_per_block - 1024;
  shared.launch({{1}, {2}, bytes}, stream(), out, static_cast<int>(bytes / 4 - 1));
  EXPECT_THAT(download(out), ElementsAre(11, 0));
}

TEST_F(Gpu, AgreesWithTheResourcesAndOccupancyFoundWithoutIt) {
  const Module module = load(context());
  const Architecture architecture = context().properties().architecture;
  for (const char* name : {"add", "through_shared"}) {
    const Kernel loaded = module.kernel(name);
    const Resources predicted = read_resources(module.log(), name);
    EXPECT_EQ(loaded.resources().registers, predicted.registers);
    EXPECT_EQ(loaded.resources().shared_bytes, predicted.shared_bytes);
    EXPECT_EQ(loaded.resources().stack_bytes, predicted.stack_bytes);
    for (const int threads : {1, 96, 256, 1024}) {
      for (const std::size_t shared : {0, 7000, 40000, 100000, 300000}) {
        EXPECT_EQ(loaded.occupancy(threads, shared),
                  occupancy(architecture, predicted, threads, shared))
            << name << ' ' << threads << ' ' << shared;
      }
    }
  }
}

TEST_F(Gpu, FindsVariablesAndTemplatesByName) {
  const Module module = load(context());
  copy(std::array{1, 20, 300}, module.symbol<int>("tables::steps"), stream());
  module.kernel("sum<3>").launch({}, stream());
  std::array<int, 1> total{};
  copy(module.symbol<int>("total"), total, stream());
  EXPECT_EQ(total[0], 321);
}

TEST_F(Gpu, LoadsPtxAndChecksItsArguments) {
  const std::string ptx = compile(source, {7, 5}).ptx;
  const Kernel add = Module::from_ptx(context(), ptx).kernel("add");
  const Buffer<int> out = zeros(1);
  add.launch({}, stream(), out, 3);
  EXPECT_THAT(download(out), ElementsAre(3));
  EXPECT_TRUE(refuses("takes 2 arguments", [&] { add.launch({}, stream(), out); }));
}

TEST_F(Gpu, OrdersStreamsCallbacksAndEvents) {
  const Buffer<int> values = zeros(32);
  const Kernel add = kernel("add");
  const Stream other(context(), {.priority = -1});
  const Event added(context(), {.timing = false, .sleep = true});
  PinnedBuffer<int> result(context(), 32);
  int seen = 0;

  const float time =
      time_milliseconds(stream(), [&] { add.launch({{1}, {32}}, stream(), values, 1); });
  add.launch({{1}, {32}}, stream(), values, 2);
  added.record(stream());
  other.wait(added);
  copy_async(values, result, other);
  other.call([&] { seen = result[31]; });
  other.synchronize();
  EXPECT_EQ(seen, 3);
  EXPECT_GT(time, 0);
  EXPECT_TRUE(added.done());
  EXPECT_TRUE(other.done());
}

TEST_F(Gpu, SaysWhenAStreamIsBusy) {
  std::promise<void> go;
  const std::future<void> gone = go.get_future();
  stream().call([&] { gone.wait_for(std::chrono::seconds(10)); });
  EXPECT_FALSE(stream().done());
  go.set_value();
  stream().synchronize();
}

TEST_F(Gpu, ReplaysAGraph) {
  Buffer<int> values = zeros(32);
  const Kernel add = kernel("add");
  std::atomic<int> calls = 0;
  EXPECT_TRUE(
      refuses("takes 2", [&] { Graph::capture(stream(), [&] { add.launch({}, stream()); }); }));
  const Graph graph = Graph::capture(stream(), [&] {
    auto scratch = Buffer<int>::on_stream(stream(), 32);
    copy_async(values, scratch, stream());
    add.launch({{1}, {32}}, stream(), scratch, 5);
    copy_async(scratch, values, stream());
    stream().call([&] { ++calls; });
  });
  EXPECT_THAT(download(values), Each(0));
  for (int i = 0; i < 3; ++i) graph.launch(stream());
  EXPECT_THAT(download(values), Each(15));
  EXPECT_EQ(calls, 3);
}

TEST_F(Gpu, FreesOnAnotherThreadInAnotherContext) {
  std::optional<Buffer<char>> buffer(std::in_place, context(), 1024);
  std::optional<Kernel> orphan = load(Context::create()).kernel("add");
  std::thread([&] {
    {
      const ScopedContext other(orphan->context());
      buffer.reset();
      EXPECT_EQ(current_context(), orphan->context().native());
    }
    orphan.reset();
    EXPECT_EQ(current_context(), nullptr);
  }).join();
}

// The runtime is loaded at run time so that this program builds without it.
TEST_F(Gpu, SharesThePrimaryContextWithTheRuntime) {
  auto file = SharedLibrary::locate("libcudart.so.13");
  if (!file) file = SharedLibrary::locate("libcudart.so.12");
  if (!file) GTEST_SKIP() << "the CUDA runtime is not installed";
  const SharedLibrary runtime(*file);
  int (*allocate)(int**, std::size_t) = nullptr;
  int (*create_stream)(CUstream_st**) = nullptr;
  int (*set)(void*, int, std::size_t, CUstream_st*) = nullptr;
  ASSERT_TRUE(runtime.bind("cudaMalloc", allocate) && runtime.bind("cudaMemsetAsync", set) &&
              runtime.bind("cudaStreamCreate", create_stream));

  // The runtime leaves its context current, so it gets a thread of its own.
  std::thread([&] {
    int* data = nullptr;
    CUstream_st* native = nullptr;
    ASSERT_EQ(allocate(&data, sizeof(int)), 0);
    ASSERT_EQ(create_stream(&native), 0);
    EXPECT_EQ(current_context(), context().native());
    const auto theirs = Buffer<int>::adopt(context(), data, 1);
    const auto their_stream = Stream::adopt(context(), native);
    ASSERT_EQ(set(data, 1, sizeof(int), native), 0);
    kernel("add").launch({}, their_stream, theirs, 1);
    their_stream.synchronize();
    EXPECT_THAT(download(theirs), ElementsAre(0x01010102));

    Buffer<int>(Context::create(), 1).context().synchronize();
    EXPECT_EQ(current_context(), context().native());
  }).join();
}

// These make driver calls fail on purpose, which compute-sanitizer counts as errors.
using GpuRefusal = Gpu;

TEST_F(GpuRefusal, OfMemoryLeavesTheContextUsable) {
  EXPECT_TRUE(refuses<DriverError>("cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY",
                                   [&] { Buffer<char>(context(), std::size_t{1} << 42); }));
  EXPECT_THAT(download(zeros(1)), ElementsAre(0));
}

TEST_F(GpuRefusal, OfCodeSaysWhy) {
  EXPECT_TRUE(refuses<CompileError>("line 4", [&] {
    Module::from_ptx(context(), ".version 7.0\n.target sm_50\n.address_size 64\noops");
  }));
  const Architecture other =
      context().properties().architecture.major == 8 ? Architecture{9, 0} : Architecture{8, 0};
  EXPECT_TRUE(refuses<DriverError>("another architecture", [&] {
    Module::from_cubin(context(), compile(source, other).cubin);
  }));
  EXPECT_TRUE(refuses("no variable", [&] { load(context()).symbol<int>("absent"); }));
}

TEST_F(GpuRefusal, OfACaptureLeavesTheStreamUsable) {
  EXPECT_TRUE(refuses<DriverError>(
      "only queue work", [&] { Graph::capture(stream(), [&] { stream().synchronize(); }); }));
  EXPECT_THAT(download(zeros(1)), ElementsAre(0));
}

TEST_F(GpuRefusal, EndsTheListOfABorrowedKernelsParameters) {
  if (driver_version() < Version{12, 4}) GTEST_SKIP() << "the driver cannot list parameters";
  const Kernel own = kernel("add");
  const Kernel borrowed = Kernel::borrow(context(), own.native());
  EXPECT_TRUE(refuses("takes 2 arguments", [&] { borrowed.launch({}, stream()); }));
}

}  // namespace
}  // namespace gaso::cuda

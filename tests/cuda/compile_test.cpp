// NVRTC, cubins and resources. None of it needs a GPU.
#include "common.hpp"
#include "cuda/cubin.hpp"
#include "cuda/find_nvrtc.hpp"
#include "cuda/nvrtc.hpp"
#include "support/files.hpp"

namespace gaso::cuda {
namespace {

namespace fs = std::filesystem;
using detail::Parameter;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kernels = R"(
struct Large { char bytes[5000]; };
__device__ int table[100000];
__device__ __noinline__ int helper(int x) { return table[x]; }
extern "C" __global__ void none() {}
extern "C" __global__ void large(int* p, Large l) { *p = l.bytes[*p]; }
extern "C" __global__ void mixed(char c, double* p, short s) {
  __shared__ int tile[10000];
  tile[threadIdx.x] = helper(c);
  __syncthreads();
  *p = tile[s];
})";

class Compile : public testing::Test {
  void SetUp() override { GASO_NEED_NVRTC(); }
};

TEST_F(Compile, GivesEveryKernelsParameters) {
  for (const Architecture architecture : {Architecture{7, 5}, {9, 0}, {12, 0}}) {
    if (architecture.major > 9 && nvrtc_version() < Version{12, 8}) continue;
    const Compiled compiled = compile(kernels, architecture);
    EXPECT_THAT(compiled.ptx, HasSubstr(".target " + architecture.name()));
    const detail::KernelTable table = detail::read_kernels(compiled.cubin);
    ASSERT_EQ(table.size(), 3U);
    EXPECT_THAT(table.at("none").value(), ElementsAre());
    EXPECT_THAT(table.at("large").value(), ElementsAre(Parameter{0, 8}, Parameter{8, 5000}));
    EXPECT_THAT(table.at("mixed").value(),
                ElementsAre(Parameter{0, 1}, Parameter{8, 8}, Parameter{16, 2}));
  }
}

TEST_F(Compile, ACutOffCubinIsRefused) {
  const std::string cubin = compile(kernels, {9, 0}).cubin;
  for (std::size_t size = 0; size < cubin.size(); size += 61) {
    EXPECT_TRUE(refuses<Error>("cubin", [&] { detail::read_kernels(cubin.substr(0, size)); }))
        << size;
  }
}

TEST_F(Compile, TakesHeadersFlagsAndNames) {
  const Compiled compiled = compile(
      "#include \"gain.h\"\ntemplate <class T> __global__ void scale(T* p) { *p = GAIN * STEP; }",
      {9, 0},
      {.flags = {"-DSTEP=1001", "-arch=sm_90a"},
       .headers = {{"gain.h", "#define GAIN 7"}},
       .names = {"scale<int>"}});
  EXPECT_THAT(compiled.ptx, HasSubstr("7007"));
  EXPECT_THAT(compiled.ptx, HasSubstr("sm_90a"));
  EXPECT_TRUE(detail::read_kernels(compiled.cubin).contains(compiled.symbols.at("scale<int>")));
}

TEST_F(Compile, ErrorsSayWhy) {
  EXPECT_TRUE(refuses<CompileError>("mine.cu(2): error", [] {
    compile("\n__global__ void f() { oops; }", {9, 0}, {.name = "mine.cu"});
  }));
  EXPECT_TRUE(refuses<CompileError>("--oops", [] { compile("", {9, 0}, {.flags = {"--oops"}}); }));
  EXPECT_TRUE(refuses<Error>("cannot compile for sm_20", [] { compile("", {2, 0}); }));
  EXPECT_TRUE(refuses("zero byte", [] { compile({"a\0b", 3}, {9, 0}); }));
}

TEST_F(Compile, ReportsResources) {
  const std::string log = compile(kernels, {9, 0}).log;
  EXPECT_EQ(read_resources(log, "mixed").shared_bytes, 40000U);
  EXPECT_EQ(read_resources(log, "mixed").spill_store_bytes, 0U);
  EXPECT_EQ(read_resources(log, "none").shared_bytes, 0U);
  EXPECT_TRUE(refuses("no report", [&] { read_resources(log, "mix"); }));

  constexpr auto crowded = R"(extern "C" __global__ void crowded(volatile float* p) {
    float v[64];
    _Pragma("unroll") for (int i = 0; i < 64; ++i) v[i] = p[i];
    _Pragma("unroll") for (int i = 0; i < 64; ++i) p[i] = v[63 - i];
  })";
  const Resources tight =
      read_resources(compile(crowded, {9, 0}, {.flags = {"-maxrregcount=32"}}).log, "crowded");
  EXPECT_EQ(tight.registers, 32);
  EXPECT_GE(tight.spill_store_bytes, 128U);
  EXPECT_GE(tight.spill_load_bytes, 128U);
  EXPECT_GE(tight.stack_bytes, 128U);
}

TEST(Occupancy, IsLimitedByEachResource) {
  EXPECT_EQ(occupancy({9, 0}, {.registers = 32}, 256), (Occupancy{8, 64, 64}));
  EXPECT_EQ(occupancy({9, 0}, {.registers = 33}, 256), (Occupancy{6, 48, 64}));
  EXPECT_EQ(occupancy({9, 0}, {.registers = 16}, 32), (Occupancy{32, 32, 64}));
  EXPECT_EQ(occupancy({9, 0}, {.registers = 72}, 1024).blocks, 0);
  EXPECT_EQ(occupancy({9, 0}, {.shared_bytes = 1024}, 128, 113 << 10).blocks, 1);
  EXPECT_EQ(occupancy({7, 5}, {.shared_bytes = 32 << 10}, 128).fraction(), 0.25);
  EXPECT_TRUE(refuses<Error>("not known", [] { occupancy({99, 0}, {}, 32); }));
  EXPECT_TRUE(refuses("1 to 1024", [] { occupancy({9, 0}, {}, 1025); }));
}

TEST(Architecture, ReadsItsName) {
  EXPECT_EQ(Architecture::parse("sm_121"), (Architecture{12, 1}));
  for (const char* wrong : {"", "sm_", "90", "sm_9x", "sm_-90", "sm_99999999999"}) {
    EXPECT_TRUE(refuses("such as sm_90", [&] { Architecture::parse(wrong); })) << wrong;
  }
}

class FindNvrtc : public testing::Test {
 protected:
  fs::path install(const std::string& name) const {
    fs::create_directories((folder / name).parent_path());
    return folder.write(name, "");
  }
  fs::path find() {
    return detail::find_nvrtcs({[&](const char* name) { return variables[name]; },
                                [&](std::string_view) { return on_loader_path; }, folder.path(),
                                folder / "site/gaso/_native.so"})
        .front();
  }

  test::TemporaryFolder folder;
  std::map<std::string, std::string> variables;
  std::optional<fs::path> on_loader_path;
};

TEST_F(FindNvrtc, PrefersEachPlaceToThoseAfterIt) {
  EXPECT_TRUE(refuses<Error>("pip install nvidia-cuda-nvrtc", [&] { find(); }));
  const auto expect_found = [&](const fs::path& library) { EXPECT_EQ(find(), library); };
  expect_found(install("usr/lib/python3/dist-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"));
  install("tools/bin/python3");
  variables["PATH"] = ".:" + (folder / "tools/bin").string();
  expect_found(install("tools/lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13"));
  variables["VIRTUAL_ENV"] = folder / "venv";
  expect_found(install("venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"));
  expect_found(install("site/nvidia/cu13/lib/libnvrtc.so.13"));
  expect_found(install("usr/local/cuda/lib64/libnvrtc.so.12"));
  variables["CUDA_HOME"] = folder / "toolkit";
  expect_found(install("toolkit/lib/libnvrtc.so.13"));
  on_loader_path = install("loader/libnvrtc.so.13");
  expect_found(*on_loader_path);
  variables["GASO_NVRTC"] = folder / "mine";
  expect_found(install("mine/libnvrtc.so.13"));
  variables["GASO_NVRTC"] = folder / "any.so";
  EXPECT_TRUE(refuses<Error>("GASO_NVRTC is", [&] { find(); }));
  expect_found(install("any.so"));
}

TEST_F(FindNvrtc, AFileThatIsNotNvrtcIsNamed) {
  EXPECT_TRUE(refuses<Error>("empty.so", [&] { detail::Nvrtc{install("empty.so")}; }));
  EXPECT_TRUE(refuses<Error>("has no nvrtcVersion", [] { detail::Nvrtc{"libm.so.6"}; }));
}

}  // namespace
}  // namespace gaso::cuda

#include "host_cuda.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <map>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/compile.hpp"
#include "backend/cuda/emit.hpp"
#include "backend/cuda/tasks/pass.hpp"
#include "base/error.hpp"
#include "host_passes.hpp"
#include "image/memory.hpp"
#include "image/samples.hpp"
#include "lower/host_backend.hpp"
#include "support/files.hpp"

namespace gaso::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::string_view checks =
    "-fsanitize=address,alignment,signed-integer-overflow -fno-sanitize-recover=all";
#else
constexpr std::string_view checks;
#endif

constexpr std::string_view shim = R"(
typedef unsigned char byte;
typedef unsigned short u16;
typedef unsigned u32;
#define DEVICE static inline
#define __align__(n) alignas(n)
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
template <class T> T __ldg(const T* at) { return *at; }
template <class T> void store_if(bool wanted, unsigned char* at, T value) { if (wanted) *(T*)at = value; }
DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE int max(int a, int b) { return a > b ? a : b; }
DEVICE float lesser(float a, float b) { return a < b ? a : b; }
DEVICE float greater(float a, float b) { return a > b ? a : b; }
#define fminf lesser
#define fmaxf greater
#define fabsf __builtin_fabsf
#define floorf __builtin_floorf
#define rintf __builtin_rintf
#define __fmaf_rn __builtin_fmaf
#define __fsqrt_rn __builtin_sqrtf
#define estimate0 __builtin_exp2f
#define estimate1 __builtin_log2f
#define estimate2 __builtin_sinf
#define estimate3 __builtin_cosf
#define estimate4(a) (1 / (a))
#define reciprocal estimate4
#define root __builtin_sqrtf
#define estimate5 __builtin_sqrtf
#define estimate6(a) (1 / __builtin_sqrtf(a))
DEVICE void ADD_PRODUCTS(float&) {}
template <class... Rest> void ADD_PRODUCTS(float& sum, float a, float b, Rest... rest) {
  sum = __builtin_fmaf(a, b, sum);
  ADD_PRODUCTS(sum, rest...);
}
DEVICE float __saturatef(float a) { return lesser(greater(a, 0), 1); }
DEVICE float __fadd_rd(float a, float whole) { return floorf(a) + whole; }
DEVICE float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
DEVICE int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
DEVICE int __float2int_rz(float a) { return a != a ? 0 : a >= 0x1p31f ? 0x7fffffff : int(greater(a, -0x1p31f)); }
DEVICE float half_to_float(unsigned short a) { return __builtin_bit_cast(_Float16, a); }
DEVICE float upper_half_to_float(u32 a) { return half_to_float(a >> 16); }
DEVICE int float_to_half(float a) { return __builtin_bit_cast(unsigned short, _Float16(a)); }
DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
DEVICE unsigned __vminu2(unsigned a, unsigned b) { return min(a & 65535, b & 65535) | unsigned(min(a >> 16, b >> 16)) << 16; }
DEVICE unsigned __vmaxu2(unsigned a, unsigned b) { return max(a & 65535, b & 65535) | unsigned(max(a >> 16, b >> 16)) << 16; }
DEVICE unsigned __byte_perm(unsigned a, unsigned b, unsigned picks) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (((unsigned long long)b << 32 | a) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
DEVICE u32 __funnelshift_r(u32 a, u32 b, u32 bits) { return ((unsigned long long)b << 32 | a) >> (bits & 31); }
DEVICE u32 to_byte(float a) { return min(max(__float2int_rz(a), 0), 255); }
DEVICE int pack_bytes(float a, float b, u32 rest) { return rest << 16 | to_byte(b) << 8 | to_byte(a); }
DEVICE int dot_bytes(u32 a, u32 b, u32 sum) {
  for (int i = 0; i < 32; i += 8) sum += byte(a >> i) * (signed char)(b >> i);
  return sum;
}
DEVICE int dot_pair0(u32 a, u32 b, u32 sum) { return sum + short(a) * byte(b) + short(a >> 16) * byte(b >> 8); }
DEVICE int dot_pair1(u32 a, u32 b, u32 sum) { return dot_pair0(a, b >> 16, sum); }
DEVICE int dot_pair2(u32 a, u32 b, u32 sum) { return sum + u16(a) * byte(b) + u16(a >> 16) * byte(b >> 8); }
DEVICE int dot_pair3(u32 a, u32 b, u32 sum) { return dot_pair2(a, b >> 16, sum); }
#define MIN(to, a, b) to = min(a, b)
#define MAX(to, a, b) to = max(a, b)
#define MIN_PAIR(to, a, b) to = __vminu2(a, b)
#define MAX_PAIR(to, a, b) to = __vmaxu2(a, b)
#define PERMUTE(to, a, b, picks) to = __byte_perm(a, b, picks)
#define DOT_BYTES(to, a, b, sum) to = dot_bytes(a, b, sum)
#define DOT_PAIR0(to, a, b, sum) to = dot_pair0(a, b, sum)
#define DOT_PAIR1(to, a, b, sum) to = dot_pair1(a, b, sum)
#define DOT_PAIR2(to, a, b, sum) to = dot_pair2(a, b, sum)
#define DOT_PAIR3(to, a, b, sum) to = dot_pair3(a, b, sum)
DEVICE byte* in_row(byte* at, long long row, int stride) { return at + row * stride; }
DEVICE byte* in_frame(byte* at, int frame, long long stride) { return at + frame * stride; }
DEVICE void prefetch(const byte*) {}
// Threads run one after another here, so each stores its own part of a team's row.
struct Team {};
DEVICE Team team_of(int rank, int count, int thread, byte* staging, int bytes) {
  if (rank < 0 || rank >= count || (thread - rank) % 32 + count > 32) __builtin_trap();
  staging[(thread + 1) * bytes - 1] = 0;
  return {};
}
template <class Wide, class Piece, int N> void store_together(bool wanted, byte* at, Team, const Piece (&pieces)[N]) {
  if ((unsigned long long)at % sizeof(Wide) != 0) __builtin_trap();
  if (wanted) __builtin_memcpy(at, pieces, sizeof pieces);
}
template <class Piece, int N> void store_unaligned(bool wanted, byte* at, Team team, const Piece (&pieces)[N]) {
  store_together<byte>(wanted, at, team, pieces);
}
)";

using BlockFunction = void (*)(const void* arguments, int column, int row, int frame, void* tiles);

std::string host_source(const lower::Kernel& kernel, std::size_t index, gpu::Alignment alignment) {
  std::string text = fmt::format(
      "namespace k{0} {{\n{1}static_assert(sizeof(Batch) == {2});\n"
      "extern \"C\" void block{0}(const Batch* batch, int column, int row, int frame, byte* "
      "tiles) {{\nconst Arguments& a = for_frame(*batch, frame);\nframe += a.first_frame;\n"
      "column += a.first_block_column;\nrow += a.first_block_row;\n",
      index, gpu::emit_phases(kernel, alignment),
      gpu::ArgumentBlock(kernel, gpu::constant_data(kernel).data()).bytes().size());
  for (std::size_t phase = 0; phase < kernel.phases.size(); ++phase) {
    text +=
        fmt::format("for (int t = 0; t < {}; ++t) phase{}(a, {{column, row, frame, t}}, tiles);\n",
                    kernel.threads, phase);
  }
  return text + "}}\n";
}

class HostLibrary {
 public:
  explicit HostLibrary(const std::string& kernels, std::string_view start = shim) {
    const std::string library = folder_ / "kernels.so";
    const std::string command =
        fmt::format("c++ -std=c++20 -w -shared -fPIC -ffp-contract=off {} -o '{}' '{}'", checks,
                    library, folder_.write("kernels.cpp", std::string(start) + kernels).string());
    if (std::system(command.c_str()) != 0) fail("the emitted CUDA does not compile as C++");
    library_.reset(dlopen(library.c_str(), RTLD_NOW));
    if (!library_) fail("{}", dlerror());
  }

  void* handle() const { return library_.get(); }
  BlockFunction kernel(std::size_t index) const {
    return reinterpret_cast<BlockFunction>(
        dlsym(library_.get(), fmt::format("block{}", index).c_str()));
  }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<void, int (*)(void*)> library_{nullptr, dlclose};
};

class EmulatedQueue final : public lower::HostQueue {
 public:
  EmulatedQueue(const lower::Plan& plan, const HostLibrary& aligned)
      : plan_(plan), aligned_(aligned) {}

  void start(const lower::Work& work) override {
    std::ranges::for_each(work.tables, make);
    for (std::size_t index = 0; index < plan_.kernels.size(); ++index) {
      if (work.kernels[index].empty()) continue;
      plan_.kernels[index].task ? run_pass(index, work.kernels[index])
                                : run_blocks(index, work.kernels[index]);
    }
  }

 private:
  void run_pass(std::size_t index, std::span<const lower::Arguments> runs) {
    if (!passes_) passes_.emplace(host_pass_source(plan_), "");
    // The passes of a task hand their results on in this memory.
    task_scratch_.resize(std::max<std::size_t>(task_scratch_.size(), gpu::pass_scratch_bytes(runs)),
                         std::byte{0xA5});
    std::byte* scratch = task_scratch_.data();
    for (const lower::Arguments& run : runs) {
      run_host_pass(passes_->handle(), index, run, scratch);
      scratch += gpu::pass_scratch_bytes({&run, 1});
    }
  }

  void run_blocks(std::size_t index, std::span<const lower::Arguments> runs) {
    const lower::Kernel& kernel = plan_.kernels[index];
    const gpu::Alignment alignment = gpu::alignment_of(kernel, runs);
    std::optional<HostLibrary>& loose = loose_[{index, alignment.variant()}];
    if (!loose && alignment != gpu::Alignment{})
      loose.emplace(host_source(kernel, index, alignment));
    const BlockFunction run = (loose ? *loose : aligned_).kernel(index);
    const std::vector<std::uint32_t> constants = gpu::constant_data(kernel);
    gpu::ArgumentBlock block(kernel, constants.data());
    int alarm = 0;
    block.set_alarm(&alarm);
    block.for_each_launch(runs, 0, [&](Size blocks, int frames) {
      for (int place = 0; place < blocks.width * blocks.height * frames; ++place) {
        // Fresh rubbish, so that no block can lean on what another left behind.
        std::vector<std::byte> tiles(gpu::shared_bytes(kernel, alignment), std::byte{0xA5});
        run(block.bytes().data(), place % blocks.width, place / blocks.width % blocks.height,
            place / blocks.width / blocks.height, tiles.data());
      }
    });
  }

  const lower::Plan& plan_;
  const HostLibrary& aligned_;
  std::map<std::pair<std::size_t, int>, std::optional<HostLibrary>> loose_;
  std::optional<HostLibrary> passes_;
  std::vector<std::byte> task_scratch_;
};

class HostExecutable final : public lower::Executable {
 public:
  explicit HostExecutable(const lower::Plan& plan) : plan_(plan), aligned_(source_of(plan)) {}

  std::unique_ptr<lower::Queue> make_queue(CUstream_st* /*stream*/) const override {
    return std::make_unique<EmulatedQueue>(plan_, aligned_);
  }
  std::int64_t scratch_bytes() const override { return gpu::pass_scratch_bytes(plan_); }

 private:
  static std::string source_of(const lower::Plan& plan) {
    std::string text;
    for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
      if (!plan.kernels[index].task) text += host_source(plan.kernels[index], index, {});
    }
    return text;
  }

  const lower::Plan& plan_;
  HostLibrary aligned_;
};

class HostBackend final : public lower::HostBackend {
 public:
  Device device() const override { return Device::cpu(); }
  lower::Target target() const override { return gpu::target_for(gpu::default_architecture); }
  std::unique_ptr<lower::Executable> compile(const lower::Plan& plan,
                                             const DiskCache&) const override {
    return std::make_unique<HostExecutable>(plan);
  }
  void start_copy(const void*, void*, std::size_t) const override { fail("not for timing"); }
};

}  // namespace

std::shared_ptr<const lower::Backend> host_cuda_backend() {
  return std::make_shared<HostBackend>();
}
bool has_host_compiler() { return std::system("c++ --version >/dev/null 2>&1") == 0; }

}  // namespace gaso::test

#include "host_passes.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>

#include "backend/cuda/tasks/pass.hpp"
#include "base/error.hpp"

namespace gaso::test {
namespace {

constexpr std::string_view pass_shim = R"(
#define DEVICE inline
#define __shared__ static
#define __align__(n) alignas(n)
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct Index { unsigned x, y; } threadIdx, blockIdx;
void (*meet)(bool whole_block);
void wait_for(bool whole_block) { const Index mine = threadIdx; meet(whole_block); threadIdx = mine; }
void __syncthreads() { wait_for(true); }
// Lanes take turns with two sets of slots, so one meeting for each exchange is enough.
unsigned long long slots[32][2][32];
bool turns[1024];
template <class T> const unsigned long long* exchange(T value) {
  unsigned long long* mine = slots[threadIdx.x / 32][turns[threadIdx.x] ^= 1];
  mine[threadIdx.x % 32] = 0;
  __builtin_memcpy(mine + threadIdx.x % 32, &value, sizeof value);
  wait_for(false);
  return mine;
}
template <class T> T __shfl_sync(unsigned, T value, unsigned lane) {
  const unsigned long long* all = exchange(value);
  if (lane < 32) __builtin_memcpy(&value, all + lane, sizeof value);
  return value;
}
template <class T> T __shfl_up_sync(unsigned, T value, int gap) { return __shfl_sync(0, value, threadIdx.x % 32 - gap); }
template <class T> T __shfl_down_sync(unsigned, T value, int gap) { return __shfl_sync(0, value, threadIdx.x % 32 + gap); }
bool __any_sync(unsigned, bool value) {
  const unsigned long long* all = exchange(value);
  for (int lane = 0; lane < 32; ++lane) value |= all[lane];
  return value;
}
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a > b ? a : b; }
template <class T> T __ldg(const T* at) { return *at; }
template <class T, class U> void atomicAdd(T* at, U value) { *at += value; }
template <class T> void atomicOr(T* at, T value) { *at |= value; }
template <class T> void atomicXor(T* at, T value) { *at ^= value; }
template <class T> void atomicMin(T* at, T value) { *at = min(*at, value); }
template <class T> void atomicMax(T* at, T value) { *at = max(*at, value); }
template <class T> T atomicCAS(T* at, T wanted, T value) { const T old = *at; if (old == wanted) *at = value; return old; }
float fminf(float a, float b) { return a < b || b != b ? a : b; }
float fmaxf(float a, float b) { return a > b || b != b ? a : b; }
double sqrt(double a) { return __builtin_sqrt(a); }
float half_to_float(unsigned short a) { return __builtin_bit_cast(_Float16, a); }
float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
unsigned long long __brevll(unsigned long long a) {
  unsigned long long result = 0;
  for (int i = 0; i < 64; ++i) result |= (a >> i & 1) << (63 - i);
  return result;
}
unsigned __funnelshift_r(unsigned low, unsigned high, int count) { return ((unsigned long long)high << 32 | low) >> (count & 31); }
unsigned __vminu2(unsigned a, unsigned b) { return min(a & 65535, b & 65535) | min(a >> 16, b >> 16) << 16; }
unsigned __vmaxu2(unsigned a, unsigned b) { return max(a & 65535, b & 65535) | max(a >> 16, b >> 16) << 16; }
unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  for (int i = 0; i < 32; i += 8) sum += (a >> i & 255) * (b >> i & 255);
  return sum;
}
unsigned add_distances(unsigned a, unsigned b, unsigned sum) {
  for (int i = 0; i < 32; i += 8) sum += __builtin_abs(int(a >> i & 255) - int(b >> i & 255));
  return sum;
}
unsigned __byte_perm(unsigned a, unsigned b, unsigned picks) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (((unsigned long long)b << 32 | a) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
)";

using ThreadFunction = void (*)(const void* arguments, int thread, int block, int frame,
                                void (*meet)(bool whole_block));

// Runs a block's threads one at a time, each until it has to wait for others.
class Block {
 public:
  explicit Block(int threads) : threads_(threads) { current = this; }

  void run(const std::function<void(int thread)>& body) {
    body_ = &body;
    for (Thread& thread : threads_) {
      getcontext(&thread.context);
      thread.context.uc_stack = {.ss_sp = thread.stack->data(), .ss_size = thread.stack->size()};
      thread.context.uc_link = &scheduler_;
      makecontext(&thread.context, start, 0);
      thread.state = State::ready;
    }
    // The last warp goes first, so that code which leans on the usual order is found out.
    while (true) {
      for (int first = std::ssize(threads_) - 32; first >= 0; first -= 32) run_warp(first);
      if (all_are(threads_, State::done)) return;
      ensure(all_are(threads_, State::at_block), "some threads miss a block's barrier");
      for (Thread& thread : threads_) thread.state = State::ready;
    }
  }

  static void meet(bool whole_block) {
    Thread& thread = current->threads_[current->running_];
    thread.state = whole_block ? State::at_block : State::at_warp;
    swapcontext(&thread.context, &current->scheduler_);
  }

 private:
  enum class State : std::uint8_t { ready, at_warp, at_block, done };
  using Stack = std::array<std::byte, 32 << 10>;

  struct Thread {
    ucontext_t context{};
    std::unique_ptr<Stack> stack = std::make_unique_for_overwrite<Stack>();
    State state = State::ready;
  };

  static bool all_are(std::span<const Thread> threads, State state) {
    return std::ranges::count(threads, state, &Thread::state) == std::ssize(threads);
  }

  static void start() {
    (*current->body_)(current->running_);
    current->threads_[current->running_].state = State::done;
  }

  void run_warp(int first) {
    const std::span warp = std::span(threads_).subspan(first, 32);
    do {
      for (running_ = first; running_ < first + 32; ++running_) {
        swapcontext(&scheduler_, &threads_[running_].context);
      }
    } while (all_are(warp, State::at_warp));
    ensure(std::ranges::count(warp, State::at_warp, &Thread::state) == 0,
           "some lanes miss a warp's exchange");
  }

  static inline Block* current = nullptr;
  std::vector<Thread> threads_;
  ucontext_t scheduler_{};
  const std::function<void(int)>* body_ = nullptr;
  int running_ = 0;
};

}  // namespace

std::string host_pass_source(const lower::Plan& plan) {
  std::string text;
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    if (!plan.kernels[index].task) continue;
    text += fmt::format(
        "namespace p{0} {{\nnamespace {{\n{1}}}\nextern \"C\" void pass{0}(const Arguments* a, "
        "unsigned thread, "
        "unsigned block, unsigned frame, void (*wait)(bool)) {{\n"
        "threadIdx = {{thread}}, blockIdx = {{block, frame}}, meet = wait, turns[thread] = false;\n"
        "run(*a);\n}}}}\n",
        index, gpu::portable_source(gpu::pass_kernel(plan.kernels[index])));
  }
  return text.empty() ? text : fmt::format("namespace {{{}}}\n{}", pass_shim, text);
}

void run_host_pass(void* library, std::size_t index, const lower::Arguments& arguments,
                   std::byte* scratch) {
  const auto run =
      reinterpret_cast<ThreadFunction>(dlsym(library, fmt::format("pass{}", index).c_str()));
  const lower::Kernel& kernel = *arguments.kernel;
  const gpu::PassKernel pass = gpu::pass_kernel(kernel);
  const gpu::PassArguments given = gpu::pass_arguments(pass, kernel, arguments.planes, scratch, 0);
  Block threads(pass.threads);
  for (int frame = 0; frame < arguments.frames; ++frame) {
    for (int block = static_cast<int>(pass.blocks) - 1; block >= 0; --block) {
      threads.run([&](int thread) { run(&given, thread, block, frame, Block::meet); });
    }
  }
}

}  // namespace gaso::test

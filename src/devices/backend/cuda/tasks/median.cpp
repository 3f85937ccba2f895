// Huang's median. Each thread slides a window down a column of samples, and keeps its histogram in
// its own bank of shared memory. The two warps of a block take a half of each word.
#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view slide_histograms = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ unsigned words[256 * 32];
  for (int i = threadIdx.x; i < 256 * 32; i += threads) words[i] = 0;
  __syncthreads();
  const unsigned across = (a.samples + threads - 1) / threads;
  const int x = min(i64(blockIdx.x % across * threads + threadIdx.x), a.samples - 1);
  const int top = blockIdx.x / across * a.strip;
  // The shuffle hides the lane's bits, which the compiler would merge into each address anew.
  byte* const bins = (byte*)words + __shfl_sync(all_lanes, threadIdx.x % 32 * 4, threadIdx.x % 32);
  const int half = threadIdx.x / 32, rank = size * size / 2;
  int median = 0, below = 0;
  // Rows are loaded a step early, as far as registers allow.
  constexpr int held = size < 32 ? size : 32;
  struct Row {
    const byte* samples;
    int first[held];
  };
  const auto load_row = [&](int y) {
    Row row{a.source.row<byte>(min(i64(y), a.height + size - 2)) + x};
#pragma unroll
    for (int i = 0; i < held; ++i) row.first[i] = __ldg(row.samples + i * channels);
    return row;
  };
  const auto count_row = [&](const Row& row, int sign) {
    int lower = 0;
    const auto add = [&](int sample) {
      atomicAdd((unsigned*)(bins + sample * 128), unsigned(sign) << 16 * half);
      lower += unsigned(sample - median) >> 31;
    };
#pragma unroll
    for (int i = 0; i < held; ++i) add(row.first[i]);
#pragma unroll 16
    for (int i = held; i < size; ++i) add(__ldg(row.samples + i * channels));
    below += sign * lower;
  };
  const auto count = [&](int bin) { return ((volatile unsigned short*)(bins + bin * 128))[half]; };
#pragma unroll 2
  for (int y = top; y < top + size; ++y) count_row(load_row(y), 1);
  for (int y = top, bottom = min(i64(top + a.strip), a.height); y < bottom; ++y) {
    const Row leaving = load_row(y), entering = load_row(y + size);
    // In step, since threads that went their own ways would take turns.
    for (bool moves = true; __any_sync(all_lanes, moves);) {
      const bool falls = below > rank;
      const int here = count(median - falls);
      const int step = falls ? -1 : below + here <= rank;
      median += step;
      below += step * here;
      moves = step != 0;
    }
    a.result.row<byte>(y)[x] = median;
    count_row(leaving, -1);
    count_row(entering, 1);
  }
}
)cu";

}  // namespace

PassKernel kernel_for(tasks::Median median, const tasks::Part& part, tasks::Step /*step*/) {
  constexpr int threads = 64;
  const std::int64_t samples = std::int64_t{part.size.width - median.size + 1} * part.channels;
  const int height = part.size.height - median.size + 1;
  const int strip = 4 * median.size;  // So that the rows above each cost little.
  return {.code = constants({{"size", median.size}, {"channels", part.channels}}) +
                  std::string(slide_histograms),
          .numbers = {{"samples", samples}, {"height", height}, {"strip", strip}},
          .blocks = ceil_div(samples, threads) * ceil_div(height, strip),
          .threads = threads};
}

}  // namespace gaso::gpu

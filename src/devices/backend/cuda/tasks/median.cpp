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
  const unsigned bank = __shfl_sync(all_lanes, threadIdx.x % 32 * 4, threadIdx.x % 32);
  byte* const bins = (byte*)words + bank;
  const int half = threadIdx.x / 32, rank = size * size / 2;
  int median = 0, below = 0;
  // Rows are loaded a step early, as far as registers allow, with four samples to a word.
  constexpr int held = size < 64 ? size : 64, quads = (held + 3) / 4;
  struct Row {
    const byte* samples;
    unsigned first[(held + 6) / 4 + 1];
  };
  const auto load_row = [&](int y) {
    Row row{a.source.row<byte>(min(i64(y), a.height + size - 2)) + x};
    if constexpr (channels == 1) {
      const int skew = (u64)row.samples & 3;
#pragma unroll
      for (int i = 0; i < (held + 6) / 4; ++i) {
        if (4 * i < held + skew) row.first[i] = __ldg((const unsigned*)(row.samples - skew) + i);
      }
    } else {
#pragma unroll
      for (int i = 0; i < held; ++i) row.first[i / 4] |= unsigned(__ldg(row.samples + i * channels)) << i % 4 * 8;
    }
    return row;
  };
  const auto count_row = [&](const Row& row, int sign) {
    const auto add = [&](unsigned place) { atomicAdd((unsigned*)((byte*)words + place), unsigned(sign) << 16 * half); };
    // Only a sample below the median is further from it than from the level before.
    unsigned from_median = 4 * quads, from_before = 0;
#pragma unroll
    for (int i = 0; i < quads; ++i) {
      unsigned quad = row.first[i];
      if constexpr (channels == 1) quad = __funnelshift_r(quad, row.first[i + 1], unsigned((u64)row.samples) * 8);
#pragma unroll
      for (int k = 0; k < 4 && 4 * i + k < held; ++k) add(dot_bytes(quad, 128u << 8 * k, bank));
      if (4 * i + 4 > held) quad |= ~0u << held % 4 * 8;
      from_median = add_distances(quad, median * 0x01010101u, from_median);
      from_before = add_distances(quad, (median - 1) * 0x01010101u, from_before);
    }
    int lower = median == 0 ? 0 : (from_median - from_before) / 2;
#pragma unroll 16
    for (int i = held; i < size; ++i) {
      const int sample = __ldg(row.samples + i * channels);
      add(sample * 128 + bank);
      lower += unsigned(sample - median) >> 31;
    }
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
  // The rows above a taller strip cost less, but the blocks must still fill a card.
  constexpr int enough_blocks = 750;
  const auto blocks_of = [&](int rows) {
    return ceil_div(samples, threads) * ceil_div(height, rows);
  };
  const int strip = median.size * (blocks_of(8 * median.size) >= enough_blocks ? 8 : 4);
  return {.code = constants({{"size", median.size}, {"channels", part.channels}}) +
                  std::string(slide_histograms),
          .numbers = {{"samples", samples}, {"height", height}, {"strip", strip}},
          .blocks = blocks_of(strip),
          .threads = threads};
}

}  // namespace gaso::gpu

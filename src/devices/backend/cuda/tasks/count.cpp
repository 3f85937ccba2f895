// Each block counts a share of one tile in shared memory, and then adds that to the result.
#include <algorithm>
#include <bit>

#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view clear = R"cu(
DEVICE void run(const Arguments& a) {
  const unsigned across = (a.width + threads - 1) / threads;
  const int x = blockIdx.x % across * threads + threadIdx.x;
  if (x < a.width) a.result.row<u64>(a.first_row + blockIdx.x / across)[x] = 0;
}
)cu";

constexpr std::string_view share = R"cu(
// With three channels two lanes rest, so that a lane's bytes always start with the same channel.
constexpr int lanes = 32 / channels * channels;

// A run of the tile's groups of 16 bytes, in reading order.
struct Share {
  int column, row, index;

  DEVICE Share(const Arguments& a, unsigned block) {
    const unsigned tile = block / unsigned(a.shares);
    column = tile % unsigned(a.tiles_across);
    row = tile / unsigned(a.tiles_across);
    index = block % unsigned(a.shares);
  }

  template <class Visit> DEVICE void for_each_group(const Arguments& a, Visit visit) const {
    constexpr int step = threads / 32 * lanes;
    if (threadIdx.x % 32 >= lanes) return;
    const int groups = a.row_groups, end = a.row_bytes;
    const int offset = threadIdx.x / 32 * lanes + threadIdx.x % 32;
    const i64 first = index * a.share_groups + offset;
    int left = min(a.share_groups - offset, a.rows * groups - first);
    int group = first % groups;
    const byte* line = a.source.row<byte>(row * a.rows + first / groups) + column * a.row_bytes;
    const int more_groups = step % groups;
    const i64 more_rows = step / groups * a.source.row_stride;
    const auto next = [&] {
      const Words<4> words = load_words<4>(line, 16 * group, end);
      group += more_groups, line += more_rows;
      if (group >= groups) group -= groups, line += a.source.row_stride;
      return words;
    };
    if (left <= 0) return;
    // The next group is on its way while this one is counted.
    Words<4> words = next();
    while ((left -= step) > 0) {
      const Words<4> ahead = next();
      visit(words);
      words = ahead;
    }
    visit(words);
  }

  // The zeros that fill up each row's last group were counted too, and one share takes them back.
  DEVICE void add(const Arguments& a, int channel, int bin, u64 count) const {
    if (bin == 0 && index == 0) count -= a.filler;
    u64* counts = a.result.row<u64>(a.first_row + channel * a.tiles_down + row) + column * a.bins;
    if (count != 0) atomicAdd(counts + bin, count);
  }
};
)cu";

// A bin has a counter in each bank, and at each step every lane uses another bank. So the speed
// does not depend on the picture. A bank serves one channel, and neighbouring lanes take the
// channels in different orders.
constexpr std::string_view count_bytes = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ unsigned counts[256][32];
  const int lane = threadIdx.x % 32;
  for (int bin = threadIdx.x / 32; bin < 256; bin += threads / 32) counts[bin][lane] = 0;
  __syncthreads();
  const Share share(a, blockIdx.x);
  const int turn = lane % channels;
  share.for_each_group(a, [&](const Words<4>& words) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int place = channels == 3 ? i % 4 : (i + turn) % 4;
      const int bank = lane - turn + (turn + i % channels) % channels;
      atomicAdd(&counts[__byte_perm(words.at[i / 4], 0, 0x4440 + place)][bank], 1);
    }
  });
  __syncthreads();
  for (int i = threadIdx.x; i < a.bins * channels; i += threads) {
    const int bin = i / channels, channel = i % channels;
    unsigned count = 0;
    for (int k = 0; k < lanes; k += channels) count += counts[bin][(i + k) % lanes];
    share.add(a, channel, bin, count);
  }
}
)cu";

// Shared memory holds a window of the bins. The blocks for the other windows read the same share
// at about the same time, and so mostly from the cache.
constexpr std::string_view count_words = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ unsigned counts[window * copies];
  for (int i = threadIdx.x; i < window * copies; i += threads) counts[i] = 0;
  __syncthreads();
  const Share share(a, blockIdx.x / windows);
  const int first = blockIdx.x % windows * window;
  unsigned* mine = counts + threadIdx.x % copies;
  share.for_each_group(a, [&](const Words<4>& words) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const unsigned bin = (words.at[i / 2] >> i % 2 * 16 & 65535) - first;
      if (bin < window) atomicAdd(mine + bin * copies, 1);
    }
  });
  __syncthreads();
  for (int bin = threadIdx.x; bin < window && first + bin < a.bins; bin += threads) {
    unsigned count = 0;
    for (int k = 0; k < copies; ++k) count += counts[bin * copies + (bin + k) % copies];
    share.add(a, 0, first + bin, count);
  }
}
)cu";

}  // namespace

PassKernel kernel_for(const tasks::Count& count, const tasks::Part& part, tasks::Step step) {
  const int first_row = part.first_channel * count.tiles.height;
  if (step == tasks::Step::clear) {
    constexpr int threads = 256;
    const std::int64_t width = std::int64_t{count.bins} * count.tiles.width;
    return {.code = std::string(clear),
            .numbers = {{"width", width}, {"first_row", first_row}},
            .blocks = ceil_div(width, threads) * part.channels * count.tiles.height,
            .threads = threads};
  }
  constexpr int most_counters = 12288;  // 48 KiB.
  const bool bytes = part.type == SampleType::u8;
  const int rounded_bins = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count.bins)));
  const int window = std::min(rounded_bins, most_counters);
  const int windows = ceil_div(rounded_bins, window);
  const int copies = std::clamp(8192 / window, 1, 32);

  const std::int64_t tiles = std::int64_t{count.tiles.width} * count.tiles.height;
  const std::int64_t rows = part.size.height / count.tiles.height;
  const int pixel_bytes = part.channels * sample_bytes(part.type);
  const int row_bytes = part.size.width / count.tiles.width * pixel_bytes;
  const int period = part.channels == 3 ? 3 : 1;
  const std::int64_t row_groups = round_up(ceil_div(row_bytes, 16), period);
  // About one wave of blocks on a large card, each with enough work to pay for its counters.
  const std::int64_t wanted = std::max<std::int64_t>(1, 512 / (tiles * windows));
  const std::int64_t share_groups = round_up(
      std::clamp<std::int64_t>(ceil_div(rows * row_groups, wanted), bytes ? 2048 : 8192, 1 << 24),
      96);
  const std::int64_t shares = ceil_div(rows * row_groups, share_groups);
  std::string code = sample_settings(part).append(share);
  if (!bytes) code += constants({{"window", window}, {"windows", windows}, {"copies", copies}});
  return {.code = code.append(bytes ? count_bytes : count_words),
          .numbers = {{"bins", count.bins},
                      {"first_row", first_row},
                      {"tiles_across", count.tiles.width},
                      {"tiles_down", count.tiles.height},
                      {"rows", rows},
                      {"row_bytes", row_bytes},
                      {"row_groups", row_groups},
                      {"filler", rows * (16 * row_groups - row_bytes) / pixel_bytes},
                      {"shares", shares},
                      {"share_groups", share_groups}},
          .blocks = tiles * shares * windows,
          .threads = 512};
}

}  // namespace gaso::gpu

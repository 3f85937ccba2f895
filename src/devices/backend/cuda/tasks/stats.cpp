// A warp sums each piece, and then a block combines the pieces of each channel.
#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr int moments_bytes = 32;

constexpr std::string_view moments = R"cu(
// Of some samples of one channel. The sums are of their distances from its origin.
struct __align__(16) Moments {
  double sum, squares;
  float low, high;

  static DEVICE Moments none() {
    return {0, 0, __int_as_float(0x7f800000), -__int_as_float(0x7f800000)};
  }
  DEVICE void add(const Moments& other) {
    sum += other.sum, squares += other.squares;
    low = fminf(low, other.low), high = fmaxf(high, other.high);
  }
  // Leaves the warp's total in its first lane.
  DEVICE void add_lanes() {
#pragma unroll
    for (int gap = 1; gap < 32; gap *= 2) {
      add({__shfl_down_sync(all_lanes, sum, gap), __shfl_down_sync(all_lanes, squares, gap),
           __shfl_down_sync(all_lanes, low, gap), __shfl_down_sync(all_lanes, high, gap)});
    }
  }
};

DEVICE double origin_of(const Arguments& a, int channel) {
  const float first = a.source.row<Sample>(0)[channel];
  return first - first == 0 ? first : 0;
}

constexpr int lane_pixels = piece_width / 32;
constexpr int lane_words = lane_pixels * channels * sizeof(Sample) / 4;
)cu";

// Each of these sums one channel of a lane's pixels.

constexpr std::string_view integer_sums = R"cu(
struct Sums {
  static constexpr bool bytes = sizeof(Sample) == 1;
  unsigned sum = 0, low = ~0u, high = 0;
  u64 squares = 0;

  DEVICE void add(const Words<lane_words>& words, int channel, double) {
    unsigned byte_squares = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      // Gathers a word's worth of the channel's samples.
      constexpr int per_word = 4 / sizeof(Sample);
      unsigned word = words.at[i];
      if constexpr (channels > 1) {
        const auto pair = [&](int pixel) {
          const int p = (pixel * channels + channel) * sizeof(Sample);
          const int q = p + channels * sizeof(Sample);
          const int picks = bytes ? p % 4 + 16 * (q % 4 + 4) : 0x5410 + p % 4 * 17 + q % 4 * 0x1100;
          return __byte_perm(words.at[p / 4], words.at[q / 4], picks);
        };
        word = pair(per_word * i);
        if constexpr (bytes) word = __byte_perm(word, pair(4 * i + 2), 0x5410);
      }
      // Two 16-bit lanes are compared at once, and their upper bytes decide.
      low = __vminu2(low, word), high = __vmaxu2(high, word);
      if constexpr (bytes) {
        low = __vminu2(low, word << 8), high = __vmaxu2(high, word << 8);
        sum = dot_bytes(word, 0x01010101u, sum), byte_squares = dot_bytes(word, word, byte_squares);
      } else {
        const unsigned left = word & 65535, right = word >> 16;
        sum += left + right, squares += u64(left) * left + u64(right) * right;
      }
    }
    squares += byte_squares;
  }

  DEVICE Moments total(int rows, double origin) const {
    const i64 shift = origin, shifts = shift * rows * lane_pixels;
    return {double(sum - shifts), double(i64(squares) - (2ll * sum - shifts) * shift),
            float(min(low & 65535, low >> 16) >> 8 * bytes),
            float(max(high & 65535, high >> 16) >> 8 * bytes)};
  }
};
)cu";

constexpr std::string_view float_sums = R"cu(
struct Sums {
  double sum[4] = {}, squares[4] = {};
  float low = Moments::none().low, high = Moments::none().high;

  DEVICE void add(const Words<lane_words>& words, int channel, double origin) {
#pragma unroll
    for (int x = 0; x < 4; ++x) {
      const int i = x * channels + channel;
      float sample;
      if constexpr (sizeof(Sample) == 2) sample = half_to_float(words.at[i / 2] >> i % 2 * 16);
      else sample = __int_as_float(words.at[i]);
      const double term = sample - origin;
      sum[x] += term, squares[x] += term * term;
      low = fminf(low, sample), high = fmaxf(high, sample);
    }
  }

  DEVICE Moments total(int, double) const {
    return {(sum[0] + sum[1]) + (sum[2] + sum[3]),
            (squares[0] + squares[1]) + (squares[2] + squares[3]), low, high};
  }
};
)cu";

constexpr std::string_view sum_pieces = R"cu(
// Beyond the row's end a lane sees the image's first pixel, which changes no result.
DEVICE Words<lane_words> filler_from(const Arguments& a, int first, int end) {
  Words<lane_words> filler = {};
  if (first + 4 * lane_words <= end) return filler;
#pragma unroll
  for (int i = 0; i < 4 * lane_words; ++i) {
    const unsigned value = a.source.row<byte>(0)[i % (channels * sizeof(Sample))];
    if (first + i >= end) filler.at[i / 4] |= value << i % 4 * 8;
  }
  return filler;
}

DEVICE void run(const Arguments& a) {
  const i64 piece = i64(blockIdx.x) * (threads / 32) + threadIdx.x / 32;
  if (piece >= a.pieces) return;
  const int top = piece / a.across * piece_height;
  const int rows = min(piece_height, int(a.height) - top);
  const int first = (int(piece % a.across) * 32 + threadIdx.x % 32) * 4 * lane_words;
  const int end = a.width * channels * sizeof(Sample);
  const byte* row = a.source.row<byte>(top);
  Sums sums[channels];
  double origins[channels];
#pragma unroll
  for (int c = 0; c < channels; ++c) origins[c] = origin_of(a, c);
  const auto add = [&](const Words<lane_words>& words) {
#pragma unroll
    for (int c = 0; c < channels; ++c) sums[c].add(words, c, origins[c]);
  };

  constexpr int batch = lane_words <= 4 ? 8 : 2;
  int y = first < end ? 0 : rows;
  if ((u64(row) | a.source.row_stride) % 16 == 0 && first + 4 * lane_words <= end) {
    for (; y + batch <= rows; y += batch) {
      Words<lane_words> loaded[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, row += a.source.row_stride) {
        loaded[i] = load_aligned<lane_words>(row + first);
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) add(loaded[i]);
    }
  }
  if (y < rows) {
    const Words<lane_words> filler = filler_from(a, first, end);
    for (; y < rows; ++y, row += a.source.row_stride) {
      Words<lane_words> words = load_words<lane_words>(row, first, end);
#pragma unroll
      for (int i = 0; i < lane_words; ++i) words.at[i] |= filler.at[i];
      add(words);
    }
  }
#pragma unroll
  for (int c = 0; c < channels; ++c) {
    Moments total = first < end ? sums[c].total(rows, origins[c]) : Moments::none();
    total.add_lanes();
    if (threadIdx.x % 32 == 0) a.scratch.row<Moments>(0)[c * a.pieces + piece] = total;
  }
}
)cu";

constexpr std::string_view combine = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ Moments warps[threads / 32];
  const Moments* pieces = a.scratch.row<Moments>(0) + blockIdx.x * a.pieces;
  Moments total = Moments::none();
#pragma unroll 8
  for (i64 i = threadIdx.x; i < a.pieces; i += threads) total.add(pieces[i]);
  total.add_lanes();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  total = threadIdx.x < threads / 32 ? warps[threadIdx.x] : Moments::none();
  total.add_lanes();
  if (threadIdx.x > 0) return;
  const double count = a.width * a.height;
  const double variance = (total.squares - total.sum * total.sum / count) / count;
  const bool has_nan = total.squares != total.squares;
  double* row = a.result.row<double>(a.first_row + blockIdx.x);
  row[0] = has_nan ? total.squares : total.low + 0.0;
  row[1] = has_nan ? total.squares : total.high + 0.0;
  row[2] = (origin_of(a, blockIdx.x) * count + total.sum) / count;
  row[3] = variance < 0 ? 0 : sqrt(variance);
}
)cu";

}  // namespace

PassKernel kernel_for(tasks::Stats /*stats*/, const tasks::Part& part, tasks::Step step) {
  using tasks::Stats;
  const int piece_width = Stats::piece_width(part.type);
  const std::int64_t across = ceil_div(part.size.width, piece_width);
  const std::int64_t pieces = across * ceil_div(part.size.height, Stats::piece_height);
  PassKernel pass{.code = sample_settings(part) + constants({{"piece_width", piece_width},
                                                             {"piece_height", Stats::piece_height}})
                                                      .append(moments),
                  .numbers = {{"width", part.size.width},
                              {"height", part.size.height},
                              {"across", across},
                              {"pieces", pieces},
                              {"first_row", part.first_channel}},
                  .scratch_bytes = pieces * part.channels * moments_bytes};
  if (step == tasks::Step::sum_pieces) {
    pass.code.append(is_float(part.type) ? float_sums : integer_sums).append(sum_pieces);
    pass.threads = 128;
    pass.blocks = ceil_div(pieces, pass.threads / 32);
  } else {
    pass.code += combine;
    pass.threads = Stats::totals;
    pass.blocks = part.channels;
  }
  return pass;
}

}  // namespace gaso::gpu

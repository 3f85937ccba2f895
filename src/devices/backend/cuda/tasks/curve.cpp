// A block for each histogram, in which a warp takes a run of bins, 32 at a time.
#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/tasks/operations.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view scans = R"cu(
template <class Visit> DEVICE void for_each_bin(const Arguments& a, Visit visit) {
  const unsigned across = a.across;
  const i64* counts = a.source.row<i64>(blockIdx.x / across) + blockIdx.x % across * bins;
  const int first = threadIdx.x / 32 * (bins / threads * 32) + threadIdx.x % 32;
#pragma unroll 4
  for (int i = 0; i < bins / threads; ++i) visit(first + 32 * i, __ldg(counts + first + 32 * i));
}

template <int entries> DEVICE Entry* table_of(const Arguments& a) {
  const unsigned across = a.across;
  return a.result.row<Entry>(blockIdx.x / across) + blockIdx.x % across * entries;
}

DEVICE i64 sum_up_to_lane(i64 value) {
#pragma unroll
  for (int gap = 1; gap < 32; gap *= 2) {
    const i64 before = __shfl_up_sync(all_lanes, value, gap);
    if (threadIdx.x % 32 >= gap) value += before;
  }
  return value;
}

// A running sum over the bins, made from the sum of each thread's own.
struct Running {
  i64 before, total;

  DEVICE explicit Running(i64 mine) {
    __shared__ i64 warps[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    mine = sum_up_to_lane(mine);
    __syncthreads();
    if (lane == 31) warps[warp] = mine;
    __syncthreads();
    const i64 sums = sum_up_to_lane(lane < threads / 32 ? warps[lane] : 0);
    before = __shfl_sync(all_lanes, sums, warp) - warps[warp];
    total = __shfl_sync(all_lanes, sums, 31);
  }

  DEVICE i64 next(i64 value) {
    const i64 sum = before + sum_up_to_lane(value);
    before = __shfl_sync(all_lanes, sum, 31);
    return sum;
  }
};

DEVICE int scaled(i64 part, i64 whole, int top) { return double(part) * top / double(whole) + 0.5; }
)cu";

constexpr std::string_view equalize = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ u64 first;  // The first bin in use, above 48 bits of its count.
  if (threadIdx.x == 0) first = ~0ull;
  __syncthreads();
  i64 mine = 0;
  u64 my_first = ~0ull;
  for_each_bin(a, [&](int bin, i64 count) {
    if (mine == 0 && count > 0) my_first = u64(bin) << 48 | count;
    mine += count;
  });
  for (int gap = 1; gap < 32; gap *= 2) {
    my_first = min(my_first, __shfl_down_sync(all_lanes, my_first, gap));
  }
  if (threadIdx.x % 32 == 0) atomicMin(&first, my_first);
  Running sum(mine);
  const i64 darkest = first << 16 >> 16;
  Entry* table = table_of<bins>(a);
  for_each_bin(a, [&](int bin, i64 count) {
    const i64 above = max(sum.next(count) - darkest, 0ll);
    table[bin] = darkest == a.total ? bin : scaled(above, a.total - darkest, a.top);
  });
}
)cu";

constexpr std::string_view stepped = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ u64 last;  // The last bin in use, above 48 bits of its count.
  if (threadIdx.x == 0) last = 0;
  __syncthreads();
  i64 mine = 0;
  for_each_bin(a, [&](int bin, i64 count) {
    if (count > 0) atomicMax(&last, u64(bin) << 48 | count);
    mine += count;
  });
  Running sum(mine);
  const i64 step = (a.total - i64(last << 16 >> 16)) / a.top;
  Entry* table = table_of<bins>(a);
  for_each_bin(a, [&](int bin, i64 count) {
    const i64 below = sum.next(count) - count;
    table[bin] = step == 0 ? bin : min((below + step / 2) / step, a.top);
  });
}
)cu";

constexpr std::string_view clip = R"cu(
DEVICE void run(const Arguments& a) {
  i64 mine = 0;
  for_each_bin(a, [&](int, i64 count) { mine += min(count, a.limit); });
  Running sum(mine);
  const i64 excess = a.total - sum.total, share = excess / bins;
  const int rest = excess % bins, spacing = bins / max(rest, 1);
  Entry* table = table_of<bins>(a);
  for_each_bin(a, [&](int bin, i64 count) {
    const i64 given = share * (bin + 1) + min(rest, bin / spacing + 1);
    table[bin] = scaled(sum.next(min(count, a.limit)) + given, a.total, a.top);
  });
}
)cu";

// Variances are not negative, so their bits sort as they do.
constexpr std::string_view otsu = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ u64 most;
  __shared__ int best;
  if (threadIdx.x == 0) most = 0, best = bins;
  i64 my_counts = 0, my_moments = 0;
  for_each_bin(a, [&](int bin, i64 count) { my_counts += count, my_moments += count * bin; });
  Running counts(my_counts), moments(my_moments);
  u64 my_most = 0;
  int my_best = 0;
  for_each_bin(a, [&](int bin, i64 own) {
    const i64 count = counts.next(own), moment = moments.next(own * bin);
    if (own == 0 || count == a.total) return;
    const double dark = count, light = a.total - count;
    const double gap = double(moment) / dark - double(moments.total - moment) / light;
    const u64 variance = __double_as_longlong(dark * light * gap * gap);
    if (variance > my_most) my_most = variance, my_best = bin;
  });
  u64 warp_most = my_most;
  for (int gap = 1; gap < 32; gap *= 2) {
    warp_most = max(warp_most, __shfl_down_sync(all_lanes, warp_most, gap));
  }
  if (threadIdx.x % 32 == 0) atomicMax(&most, warp_most);
  __syncthreads();
  if (my_most == most) atomicMin(&best, my_best);
  __syncthreads();
  if (threadIdx.x == 0) *table_of<1>(a) = best;
}
)cu";

}  // namespace

PassKernel kernel_for(const tasks::Curve& curve, const tasks::Part& part, tasks::Step /*step*/) {
  const std::int64_t across = part.size.width / curve.bins;
  return {.code = fmt::format(
              "typedef {} Entry;\n{}{}{}", curve.top <= 255 ? "byte" : "unsigned short",
              constants({{"bins", curve.bins}}), scans,
              std::array{equalize, clip, otsu, stepped}.at(static_cast<std::size_t>(curve.rule))),
          .numbers = {{"across", across},
                      {"total", curve.total},
                      {"top", curve.top},
                      {"limit", curve.limit}},
          .blocks = across * part.size.height,
          .threads = std::min(curve.bins, 1024)};
}

}  // namespace gaso::gpu

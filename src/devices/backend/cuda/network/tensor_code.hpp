// The fixed parts of a kernel on tensor cores. tensor_layer.cpp writes the rest, and joins them.
#pragma once

#include <string_view>

namespace gaso::gpu {

inline constexpr std::string_view tensor_types = R"cu(
constexpr int row_sums = width / 2, row_bytes = width * 32;
typedef float Sums[rows * row_sums];

struct Columns { int at[column_count]; bool counts[column_count]; };

template <class Batch, int steps>
DEVICE void unpack(const Arguments& a, const Columns& columns, int y, const Batch& batch, u32 (&f)[steps][4]) {
  batch.visit(a, columns, y, [&](int i, bool counts, u32 word) { f[i / 4][i % 4] = counts ? word : 0; });
}

// A warp's 16 pixels of one operand.
template <int pixel_bytes, int stride> DEVICE void prefetch_row(const View& view, int x, int y) {
  const byte* row = view.data + i64(y) * view.row_stride + i64(x) * (stride * pixel_bytes);
#pragma unroll
  for (int i = 0; i < 16 * stride * pixel_bytes; i += 32 * 64) {
    const int offset = i + threadIdx.x % 32 * 64;
    if (offset < 16 * stride * pixel_bytes) prefetch(row + offset);
  }
}

// The chunks of a slice's results, from word `word` on.
template <int word, int rest = width / 8 - word> struct Results {
  static constexpr int n = rest >= 4 ? 8 : rest >= 2 ? 4 : 2;
  Numbers<n> bias;
  Activation<n> pixels[2];
  Results<word + n / 2> others;

  METHOD int channel() const { return blockIdx.y * width + 8 * word + threadIdx.x % 4 * n; }
  METHOD void load_bias(const Arguments& a) {
    bias.load(a, bias_offset, channel());
    others.load_bias(a);
  }
  METHOD void start(float* sums) const {
#pragma unroll
    for (int i = 0; i < n; ++i) {
      float* sum = sums + 4 * (word + i / 2) + i % 2;
      sum[0] = sum[2] = bias.at(i);
    }
    others.start(sums);
  }
  METHOD void load(const Arguments& a, int x, int y) {
#pragma unroll
    for (int pixel = 0; pixel < 2; ++pixel) {
      pixels[pixel].load(a, min(x + pixel, a.area[0].end - 1), y, padded == 4 ? channel() % 4 : channel());
    }
    others.load(a, x, y);
  }
  METHOD void finish(const Arguments& a, int x, int y, const float* sums) const {
#pragma unroll
    for (int pixel = 0; pixel < 2; ++pixel) {
      float values[n];
#pragma unroll
      for (int i = 0; i < n; ++i) values[i] = pixels[pixel].at(i, sums[4 * (word + i / 2) + 2 * pixel + i % 2]);
      store(x + pixel < a.area[0].end && (padded > 4 || channel() < 4), a, x + pixel, y, channel(), values);
    }
    others.finish(a, x, y, sums);
  }
};
template <int word> struct Results<word, 0> {
  METHOD void load_bias(const Arguments&) {}
  METHOD void start(float*) const {}
  METHOD void load(const Arguments&, int, int) {}
  METHOD void finish(const Arguments&, int, int, const float*) const {}
};
)cu";

inline constexpr std::string_view multiply_in_warps = R"cu(
template <int steps>
DEVICE void multiply(Sums& sums, u32 (&f)[steps][4], const byte* weights, int first) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < steps * rows * width / 8; ++i) {
    const int offset = first + i / (rows * width / 8) * step_bytes + i % (rows * width / 8) * 256;
    const u32* a = f[i / (rows * width / 8)];
    float* d = sums + i % (rows * width / 8) * 4;
    // Volatile, or all the weights would be loaded once, into registers that are not there.
    u32 b[2];
    if (has_shared_weights) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(b[0]), "=r"(b[1])
                   : "r"(u32(__cvta_generic_to_shared(shared_memory)) + lane % 16 * 16 + offset));
    } else {
      asm volatile("ld.global.u32 %0, [%2]; ld.global.u32 %1, [%2 + 128];" : "=&r"(b[0]), "=&r"(b[1])
                   : "l"(weights + lane * 4 + offset));
    }
#if HAS_DEEP_MMA
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
#endif
  }
}
DEVICE void publish_weights() {}
)cu";

inline constexpr std::string_view multiply_in_warpgroups = R"cu(
// The instructions work in the background, so the compiler must not move these registers' uses.
DEVICE void pin(Sums& sums) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum) :: "memory");
}
template <int steps>
DEVICE void multiply(Sums& sums, u32 (&f)[steps][4], const byte*, int first) {
#pragma unroll
  for (int i = 0; i < 4 * steps; ++i) asm volatile("" : "+r"(f[i / 4][i % 4]));
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  // In units of 16 bytes: the address, and the distances between 8x8 matrices in depth and in width.
  const i64 matrices = (u32(__cvta_generic_to_shared(shared_memory)) >> 4 & 0x3fff | 8 << 16) + (16LL << 32);
#pragma unroll
  for (int i = 0; i < steps; ++i) start_product(sums, f[i], matrices + (first + i * step_bytes) / 16);
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}
DEVICE void publish_weights() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
)cu";

inline constexpr std::string_view slide_by_rows = R"cu(
DEVICE void slide_down(const Arguments& a, const byte* weights, Results<0>& results, int left, int x, int top, int bottom) {
  const Columns columns = columns_of(a, x);
  Sums sums;
#pragma unroll
  for (int row = 0; row < rows; ++row) results.start(sums + row * row_sums);
  Batch0 first;
  first.load(a, columns, top - (rows - 1));
#pragma unroll 1
  for (int y = top - (rows - 1); y < bottom;) {
#pragma unroll
    for (int turn = 0; turn < turns && y < bottom; ++turn, ++y) {
      if (y + rows_ahead < bottom) prefetch_rows(a, left, y + rows_ahead);
      add_row(a, columns, weights, (turns - turn) % turns * row_bytes, y, first, sums,
              [&] { results.load(a, x, max(y, top)); });
      if (y >= top) results.finish(a, x, y, sums + turn * row_sums);
#pragma unroll
      for (int i = 0; i < (rows - turns) * row_sums; ++i) sums[i] = sums[i + row_sums];
      results.start(sums + (rows - turns + turn) * row_sums);
    }
  }
}
)cu";

// Of the four rows that a pair reads, `even` and `odd` are the first two. `fresh` is each of the
// others in turn.
inline constexpr std::string_view slide_by_pairs = R"cu(
typedef u32 Row[steps][4];
constexpr u32 plus = 0x3c003c00, minus = 0xbc00bc00;

// `first + sign * second`, where `sign` is two halves.
DEVICE void combine(Row& point, const Row& first, u32 sign, const Row& second) {
#pragma unroll
  for (int i = 0; i < 4 * steps; ++i) {
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(point[i / 4][i % 4]) : "r"(second[i / 4][i % 4]), "r"(sign), "r"(first[i / 4][i % 4]));
  }
}
DEVICE void copy(Row& to, const Row& from) {
#pragma unroll
  for (int i = 0; i < 4 * steps; ++i) to[i / 4][i % 4] = from[i / 4][i % 4];
}

DEVICE void slide_down(const Arguments& a, const byte* weights, Results<0>& results, int left, int x, int top, int bottom) {
  const Columns columns = columns_of(a, x);
  Batch0 batch;
  Row even, odd, fresh, point;
  // The assembler cannot tell that this is 0. It would make the next point early, in registers that it lacks.
  const auto after = [&](const Sums& sums) { return __float_as_uint(sums[0]) & top >> 31; };
  const int first = top & ~1;
  batch.load(a, columns, first - 2);
  unpack(a, columns, first - 2, batch, even);
  batch.load(a, columns, first - 1);
  unpack(a, columns, first - 1, batch, odd);
  batch.load(a, columns, first);
#pragma unroll 1
  for (int y = first; y < bottom; y += 2) {
    if (y + rows_ahead < bottom) prefetch_rows(a, left, y + rows_ahead), prefetch_rows(a, left, y + rows_ahead + 1);
    Sums upper, lower = {};
    results.load_bias(a);
    results.start(upper);
    unpack(a, columns, y, batch, fresh);
    combine(point, odd, plus, fresh);
    multiply(upper, point, weights, row_bytes);
    combine(point, fresh, minus | after(upper), odd);
    multiply(lower, point, weights, 2 * row_bytes);
#pragma unroll
    for (int i = 0; i < row_sums; ++i) {
      const float sum = upper[i] + lower[i];
      lower[i] = upper[i] - lower[i], upper[i] = sum;
    }
    combine(point, even, minus | after(lower), fresh);
    copy(even, fresh);
    batch.load(a, columns, y + 1);
    multiply(upper, point, weights, 0);
    results.load(a, x, max(y, top));
    if (y >= top) results.finish(a, x, y, upper);
    unpack(a, columns, y + 1, batch, fresh);
    combine(point, fresh, minus, odd);
    copy(odd, fresh);
    batch.load(a, columns, y + 2);
    multiply(lower, point, weights, 3 * row_bytes);
    results.load(a, x, min(y + 1, bottom - 1));
    if (y + 1 < bottom) results.finish(a, x, y + 1, lower);
  }
}
)cu";

inline constexpr std::string_view share_strips = R"cu(
DEVICE void run(const Arguments& a) {
  const byte* weights = a.data + weights_offset + i64(blockIdx.y) * slice_bytes;
#pragma unroll 6
  for (int i = threadIdx.x; i < shared_numbers_offset / 16; i += threads) shared_memory[i] = __ldg((const uint4*)weights + i);
  // From the cache, these would have to wait behind the loads of the next row.
  for (int i = threadIdx.x; i < weights_offset / 16; i += threads) {
    shared_memory[shared_numbers_offset / 16 + i] = __ldg((const uint4*)a.data + i);
  }
  publish_weights();
  __syncthreads();
  Results<0> results;
  results.load_bias(a);
  const int height = a.area[1].end - a.area[1].begin;
  const i64 all = i64((a.area[0].end - a.area[0].begin + 63) / 64) * height;
  // The shuffle tells the compiler that a warp's threads agree.
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  const int teams = gridDim.x * (threads / 128), team = blockIdx.x * (threads / 128) + warp / 4;
  for (i64 next = all * team / teams, end = all * (team + 1) / teams; next < end;) {
    const int left = a.area[0].begin + next / height * 64 + warp % 4 * 16, x = left + threadIdx.x % 32 / 4 * 2;
    const int top = a.area[1].begin + next % height, bottom = min(top + (end - next), i64(a.area[1].end));
    next += bottom - top;
    slide_down(a, weights, results, left, x, top, bottom);
  }
}
)cu";

}  // namespace gaso::gpu

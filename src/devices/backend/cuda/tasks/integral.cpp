// Each tile is summed twice: first for its right and bottom edges, which two small scans turn into
// what lies to its left and above it, and then for the result, which is so written only once.
#include <fmt/format.h>

#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view edges = R"cu(
constexpr int tile_samples = tile_width * channels;
constexpr int edge_samples = tile_height * channels;

DEVICE Total* side_edge(const Arguments& a, i64 band, i64 column) {
  return a.scratch.row<Total>(0) + (band * a.across + column) * edge_samples;
}
DEVICE Total* level_edge(const Arguments& a, i64 band) {
  return side_edge(a, a.bands, 0) + band * a.samples;
}

// Replaces each of `count` totals by the sum of the terms before it. Loads go out in batches.
template <class Term> DEVICE void scan(Total* totals, i64 stride, int count, Term term) {
  constexpr int batch = 32;
  Total sum = 0;
  for (int first = 0; first < count; first += batch) {
    Total terms[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) terms[i] = term(min(first + i, count - 1));
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i < count) totals[(first + i) * stride] = sum;
      sum += terms[i];
    }
  }
}
)cu";

// A thread sums a column, and then one sums a row. The padding keeps both free of bank conflicts.
constexpr std::string_view sum_tile = R"cu(
DEVICE void run(const Arguments& a) {
  __shared__ Local sums[tile_height][tile_samples + channels];
  __shared__ Total lefts[edge_samples];
  const int band = blockIdx.x / unsigned(a.across), column = blockIdx.x % unsigned(a.across);
  const int t = threadIdx.x, x = column * tile_samples + t, top = band * tile_height;
  const int rows = x < a.samples ? min(tile_height, int(a.height) - top) : 0;
  Total above = 0, left = 0;
  if (fills && rows > 0) above = level_edge(a, band)[x];
  if (fills && t < edge_samples) left = side_edge(a, band, column)[t];

  Sample samples[tile_height];
  const byte* from = (const byte*)(a.source.row<Sample>(top) + x);
#pragma unroll
  for (int y = 0; y < tile_height; ++y, from += a.source.row_stride) {
    samples[y] = y < rows ? *(const Sample*)from : Sample{};
  }
  Local sum = 0;
#pragma unroll
  for (int y = 0; y < tile_height; ++y) sums[y][t] = sum += Local(samples[y]);
  __syncthreads();

  if (t < edge_samples) {
    Local* row = &sums[t / channels][t % channels];
    sum = 0;
#pragma unroll 32
    for (int i = 0; i < tile_samples; i += channels) row[i] = sum += row[i];
    if (fills) lefts[t] = left;
    else side_edge(a, band, column)[t] = sum;
  }
  __syncthreads();

  if (!fills) {
    if (rows > 0) level_edge(a, band)[x] = sums[tile_height - 1][t];
    return;
  }
  byte* to = (byte*)(a.result.row<Total>(top) + x);
#pragma unroll
  for (int y = 0; y < tile_height; ++y, to += a.result.row_stride) {
    if (y < rows) *(Total*)to = above + (lefts[y * channels + t % channels] + sums[y][t]);
  }
}
)cu";

constexpr std::string_view scan_across = R"cu(
DEVICE void run(const Arguments& a) {
  Total* totals = side_edge(a, blockIdx.x, 0) + threadIdx.x;
  scan(totals, edge_samples, a.across, [&](int column) { return totals[column * edge_samples]; });
}
)cu";

constexpr std::string_view scan_down = R"cu(
DEVICE void run(const Arguments& a) {
  const int x = blockIdx.x * threads + threadIdx.x;
  if (x >= a.samples) return;
  const int corner = edge_samples - channels + x % channels;
  scan(level_edge(a, 0) + x, a.samples, a.bands, [&](int band) {
    return side_edge(a, band, x / tile_samples)[corner] + level_edge(a, band)[x];
  });
}
)cu";

}  // namespace

PassKernel kernel_for(tasks::Integral /*integral*/, const tasks::Part& part, tasks::Step step) {
  using tasks::Step;
  constexpr int tile_height = tasks::Integral::tile_side;
  const bool exact = !is_float(part.type);
  // Integers are exact in any order, so their tiles may be wider.
  const int tile_width = !exact ? tasks::Integral::tile_side : part.channels == 1 ? 128 : 64;
  const std::int64_t samples = std::int64_t{part.size.width} * part.channels;
  const std::int64_t across = ceil_div(part.size.width, tile_width);
  const std::int64_t bands = ceil_div(part.size.height, tile_height);
  PassKernel pass{.code = fmt::format(
                      "{}typedef {} Local;\ntypedef {} Total;\n{}{}", sample_settings(part),
                      exact ? "unsigned" : "double", exact ? "u64" : "double",
                      constants({{"tile_width", tile_width}, {"tile_height", tile_height}}), edges),
                  .numbers = {{"samples", samples},
                              {"height", part.size.height},
                              {"across", across},
                              {"bands", bands}},
                  .scratch_bytes = 8 * bands * (across * tile_height * part.channels + samples)};
  if (step == Step::scan_across) {
    pass.code += scan_across;
    pass.threads = tile_height * part.channels;
    pass.blocks = bands;
  } else if (step == Step::scan_down) {
    pass.code += scan_down;
    pass.threads = 32;
    pass.blocks = ceil_div(samples, pass.threads);
  } else {
    pass.code += fmt::format("constexpr bool fills = {};\n{}", step == Step::fill_tiles, sum_tile);
    pass.threads = tile_width * part.channels;
    pass.blocks = bands * across;
  }
  return pass;
}

}  // namespace gaso::gpu

// A layer in floats. A block copies a few channels of its patch to shared memory, with their
// weights. Each thread then adds them to its sums, which are for a few channels of a short column.
#include <algorithm>
#include <bit>

#include "backend/cuda/network/step_writer.hpp"
#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"
#include "network/winograd.hpp"

namespace gaso::gpu {
namespace {

constexpr int warp_columns = 32;
constexpr int comfortable_shared_bytes = 44 << 10;

constexpr std::string_view winograd_source =
#include "winograd_transforms.hpp.text"
    ;

constexpr std::string_view add_in_floats = R"cu(
constexpr int block_channels = groups * own_channels, block_rows = strips * own_rows;
constexpr int own_bands = own_rows / band_rows;
typedef float Sums[own_bands * points][own_channels];

DEVICE void add_four(float* sum, float sample, float4 weights) {
  sum[0] = __fmaf_rn(sample, weights.x, sum[0]), sum[1] = __fmaf_rn(sample, weights.y, sum[1]);
  sum[2] = __fmaf_rn(sample, weights.z, sum[2]), sum[3] = __fmaf_rn(sample, weights.w, sum[3]);
}

// Its weights are by slice, channel, column, row and result channel.
template <template <int> class Feature, int count, int chunk, int offset,
          int across, int first_x, int gap_x, int down, int first_y, int gap_y>
DEVICE void add_input(const Arguments& a, int left, int top, Sums& sums) {
  constexpr int columns = 31 * stride_x + (across - 1) * gap_x + 1;
  constexpr int places = columns * ((block_rows - 1) * stride_y + (down - 1) * gap_y + 1);
  constexpr int depth = band_rows > 1 ? points : down, quads = across * depth * block_channels / 4;
  float4* const weights = (float4*)shared_memory;
  float* const patch = (float*)(weights + chunk * quads);
  const int warp = threadIdx.x / 32;
  if constexpr (across * down == 1 && groups == 1) {
    // No other thread needs these samples.
    const int x = (left + threadIdx.x % 32) * stride_x + first_x;
    constexpr int n = chunk < 4 ? chunk : 4;
#pragma unroll 1
    for (int first = 0; first < count; first += n) {
      Feature<n> features[own_rows];
      bool is_inside[own_rows];
#pragma unroll
      for (int row = 0; row < own_rows; ++row) {
        const int y = (top + warp * own_rows + row) * stride_y + first_y;
        features[row].load(a, place_of(a, 0, x), place_of(a, 1, y), first);
        is_inside[row] = counts(a, 0, x) && counts(a, 1, y);
      }
#pragma unroll
      for (int i = 0; i < n * quads; ++i) {
        if (count % n != 0 && first + i / quads >= count) break;
        const float4 four = __ldg((const float4*)(a.data + offset) + (blockIdx.y * count + first) * quads + i);
#pragma unroll
        for (int row = 0; row < own_rows; ++row) {
          add_four(sums[row] + i % quads * 4, is_inside[row] ? features[row].at(i / quads) : 0, four);
        }
      }
    }
    return;
  }
#pragma unroll 1
  for (int first = 0; first < count; first += chunk) {
    const int present = count % chunk == 0 ? chunk : min(chunk, count - first);
    const float4* given = (const float4*)(a.data + offset) + (blockIdx.y * count + first) * quads;
    __syncthreads();
#pragma unroll(has_many_inputs ? 1 : 5)
    for (int turn = 0; turn < (chunk * quads + threads - 1) / threads; ++turn) {
      const int i = min(turn * threads + threadIdx.x, present * quads - 1);
      weights[i] = __ldg(given + i);
    }
#pragma unroll(has_many_inputs ? 3 : 10)
    for (int turn = 0; turn < (places + threads - 1) / threads; ++turn) {
      const u32 i = min(turn * threads + threadIdx.x, places - 1);
      const int x = left * stride_x + first_x + i % columns, y = top * stride_y + first_y + i / columns;
      Feature<chunk> feature;
      feature.load(a, place_of(a, 0, x), place_of(a, 1, y), first);
      const bool is_inside = counts(a, 0, x) && counts(a, 1, y);
#pragma unroll
      for (int c = 0; c < chunk; ++c) patch[c * places + i] = is_inside ? feature.at(c) : 0;
    }
    __syncthreads();
    const float* samples = patch + warp / groups * own_rows * stride_y * columns + threadIdx.x % 32 * stride_x;
    const float4* own = weights + warp % groups * (own_channels / 4);
#pragma unroll 1
    for (int c = 0; c < present; ++c, samples += places, own += quads) {
      // Written out, the points of three columns would not fit in Blackwell's registers.
      constexpr bool is_tight = has_many_inputs || (band_rows == 4 && __CUDA_ARCH__ >= 1000);
#pragma unroll(across * down <= 9 && !is_tight ? across : 1)
      for (int i = 0; i < across; ++i) {
        const auto at = [&](int row) { return samples[row * columns + i * gap_x]; };
        float made[own_bands][points];
        if constexpr (band_rows > 1) {
          float rows[own_rows + 2];
#pragma unroll
          for (int row = 0; row < own_rows + 2; ++row) rows[row] = at(row);
#pragma unroll
          for (int band = 0; band < own_bands; ++band) gaso::network::rows_to_points<band_rows>(rows + band * band_rows, made[band]);
        }
#pragma unroll
        for (int k = 0; k < depth; ++k) {
#pragma unroll
          for (int q = 0; q < own_channels; q += 4) {
            const float4 four = own[((i * depth + k) * block_channels + q) / 4];
#pragma unroll
            for (int band = 0; band < own_bands; ++band) {
              if constexpr (band_rows > 1) {
                add_four(sums[band * points + k] + q, made[band][k], four);
              } else {
                add_four(sums[band] + q, at(band * stride_y + k * gap_y), four);
              }
            }
          }
        }
      }
    }
  }
}
)cu";

constexpr std::string_view run_in_floats = R"cu(
DEVICE void run(const Arguments& a) {
  const int across = (a.area[0].end - a.area[0].begin + 31) / 32, warp = threadIdx.x / 32;
  const int left = a.area[0].begin + blockIdx.x % across * 32;
  const int top = (a.area[1].begin & -band_rows) + blockIdx.x / across * block_rows;
  const int channel = blockIdx.y * block_channels + warp % groups * own_channels;
  Numbers<own_channels> bias;
  bias.load(a, bias_offset, channel);
  Sums sums;
#pragma unroll
  for (int i = 0; i < sizeof(Sums) / 4; ++i) {
    sums[i / own_channels][i % own_channels] = band_rows == 1 || i / own_channels % points == 1 ? bias.at(i % own_channels) : 0;
  }
  add_inputs(a, left, top, sums);
  const int x = left + threadIdx.x % 32;
#pragma unroll
  for (int row = 0; row < own_rows; ++row) {
    const int y = top + warp / groups * own_rows + row;
    Activation<own_channels> activation;
    activation.load(a, min(x, a.area[0].end - 1), min(max(y, a.area[1].begin), a.area[1].end - 1), channel);
    float values[own_channels == 12 ? 16 : own_channels] = {};
#pragma unroll
    for (int i = 0; i < own_channels; ++i) {
      float of_band[points], rows[band_rows];
#pragma unroll
      for (int k = 0; k < points; ++k) of_band[k] = sums[row / band_rows * points + k][i];
      gaso::network::sums_to_rows<band_rows>(of_band, rows);
      values[i] = activation.at(i, rows[row % band_rows]);
    }
    store(x < a.area[0].end && y >= a.area[1].begin && y < a.area[1].end, a, x, y, channel, values);
  }
}
)cu";

// A block has a warp for each group of channels in each strip of rows.
struct ExactShape {
  int block_channels() const { return groups * own_channels; }
  int rows_of_weights(const network::Input& input) const {
    return band_rows > 1 ? network::points_for(band_rows) : input.taps[1].count;
  }

  int band_rows = 1;  // See network/winograd.hpp.
  int own_channels = 8;
  int own_rows = 8;
  int groups = 1;
  int strips = 1;
  int chunk = 8;  // The most channels that are in shared memory at once.
};

int chunk_of(const StepWriter& writer, const network::Input& input, const ExactShape& shape) {
  return std::min<int>(shape.chunk, std::bit_ceil<unsigned>(writer.network.channels_of(input)));
}

int shared_bytes_for(const StepWriter& writer, const ExactShape& shape) {
  int most = 0;
  for (const network::Input& input : writer.layer->inputs) {
    const auto length = [&](int axis, int results) {
      const network::Taps& taps = input.taps[axis];
      return (results - 1) * writer.layer->stride[axis] + taps.last() - taps.first + 1;
    };
    const int floats = length(0, warp_columns) * length(1, shape.strips * shape.own_rows) +
                       input.taps[0].count * shape.rows_of_weights(input) * shape.block_channels();
    most = std::max(most, 4 * chunk_of(writer, input, shape) * floats);
  }
  return most;
}

ExactShape exact_shape(const StepWriter& writer) {
  const int quads = round_up(writer.channels, 4);
  ExactShape shape{.band_rows = band_rows_of(writer.network, writer.step),
                   .own_channels = quads == 4 || quads == 12 ? quads : 8};
  const int all_groups = ceil_div(writer.channels, shape.own_channels);
  for (shape.groups = shape.band_rows > 1 ? 6 : 8; all_groups % shape.groups != 0;) --shape.groups;
  shape.strips = ceil_div(4, shape.groups);
  // With one group, copying the patch is much of the work, and smaller blocks overlap it better.
  if (shape.groups == 1 && (shape.own_channels == 12 || writer.layer->inputs.size() > 1))
    shape.own_rows = 4;
  // A thread then has twelve sums for each channel.
  if (shape.band_rows > 1)
    shape.own_rows = shape.band_rows * 12 / network::points_for(shape.band_rows);
  while (shared_bytes_for(writer, shape) > comfortable_shared_bytes) {
    if (shape.chunk > 1) {
      shape.chunk /= 2;
    } else if (shape.strips > 1 || shape.groups > 1) {
      (shape.strips > 1 ? shape.strips : shape.groups) = 1;
    } else if (shape.own_rows > 1) {
      shape.own_rows /= 2;
    } else {
      break;
    }
  }
  return shape;
}

std::vector<float> weights_by_slice(const StepWriter& writer, const network::Input& input,
                                    const ExactShape& shape) {
  const int block_channels = shape.block_channels();
  const std::vector<float> given =
      shape.band_rows > 1 ? point_weights(input, shape.band_rows) : input.weights;
  const int count = writer.network.channels_of(input);
  const int across = input.taps[0].count;
  const int down = shape.rows_of_weights(input);
  std::vector<float> weights(std::size_t{1} * round_up(writer.channels, block_channels) * count *
                             across * down);
  for (std::size_t index = 0; index < given.size(); ++index) {
    const std::size_t column = index % across;
    const std::size_t row = index / across % down;
    const std::size_t channel = index / across / down % count;
    const std::size_t result = index / across / down / count;
    const std::size_t tap =
        ((result / block_channels * count + channel) * across + column) * down + row;
    weights[tap * block_channels + result % block_channels] = given[index];
  }
  return weights;
}

}  // namespace

StepKernel exact_kernel(StepWriter writer) {
  const ExactShape shape = exact_shape(writer);
  std::string calls;
  for (int index = 0; const network::Input& input : writer.layer->inputs) {
    const std::vector<float> weights = weights_by_slice(writer, input, shape);
    const auto [across, down] = input.taps;
    calls += fmt::format(
        "  add_input<Feature{}, {}, {}, {}, {}, {}, {}, {}, {}, {}>(a, left, top, sums);\n",
        index++, writer.network.channels_of(input), chunk_of(writer, input, shape),
        writer.add_floats(weights, weights.size()), across.count, across.first, across.dilation,
        down.count, down.first, down.dilation);
  }
  StepKernel& kernel = writer.kernel;
  kernel.block = {warp_columns, shape.strips * shape.own_rows};
  kernel.slices = ceil_div(writer.channels, shape.block_channels());
  kernel.threads = warp_columns * shape.groups * shape.strips;
  kernel.least_blocks = std::max(1, (shape.band_rows > 1 ? 384 : 512) / kernel.threads);
  kernel.row_multiple = shape.band_rows;
  kernel.shared_bytes = shared_bytes_for(writer, shape);
  return writer.finish(fmt::format(
      "{}{}{}DEVICE void add_inputs(const Arguments& a, int left, int top, Sums& sums) "
      "{{\n{}}}\n{}",
      winograd_source,
      constants({{"own_channels", shape.own_channels},
                 {"own_rows", shape.own_rows},
                 {"band_rows", shape.band_rows},
                 {"points", network::points_for(shape.band_rows)},
                 // Each input has its own copy of the loops, which takes time to compile.
                 {"has_many_inputs", writer.layer->inputs.size() > 6},
                 {"groups", shape.groups},
                 {"strips", shape.strips},
                 {"stride_x", writer.layer->stride[0]},
                 {"stride_y", writer.layer->stride[1]}}),
      add_in_floats, calls, run_in_floats));
}

}  // namespace gaso::gpu

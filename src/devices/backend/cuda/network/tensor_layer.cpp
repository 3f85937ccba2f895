// A layer on tensor cores; see tensor_shape.hpp.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backend/cuda/network/tensor_shape.hpp"
#include "backend/cuda/tasks/operations.hpp"
#include "base/lists.hpp"

namespace gaso::gpu {
namespace {

constexpr int team_threads = 128;
constexpr int strip_width = 64;
constexpr int rows_ahead = 4;

constexpr std::string_view tensor_types = R"cu(
constexpr int row_sums = width / 2, step_bytes = (rows + turns - 1) * width * 32;
typedef float Sums[rows * row_sums];
extern __shared__ uint4 shared_weights[];

struct Columns { int at[column_count]; bool counts[column_count]; };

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

constexpr std::string_view multiply_in_warps = R"cu(
template <int steps>
DEVICE void multiply(Sums& sums, u32 (&f)[steps][4], const byte* weights, int first) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < steps * rows * width / 8; ++i) {
    const int offset = first + i * 256;
    const u32* a = f[i / (rows * width / 8)];
    float* d = sums + i % (rows * width / 8) * 4;
    // Volatile, or all the weights would be loaded once, into registers that are not there.
    u32 b[2];
    if (has_shared_weights) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(b[0]), "=r"(b[1])
                   : "r"(u32(__cvta_generic_to_shared(shared_weights)) + lane % 16 * 16 + offset));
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

constexpr std::string_view multiply_in_warpgroups = R"cu(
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
  const i64 matrices = (u32(__cvta_generic_to_shared(shared_weights)) >> 4 & 0x3fff | 8 << 16) + (16LL << 32);
#pragma unroll
  for (int i = 0; i < steps; ++i) start_product(sums, f[i], matrices + (first + i * step_bytes) / 16);
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}
DEVICE void publish_weights() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
)cu";

constexpr std::string_view slide_down = R"cu(
DEVICE void run(const Arguments& a) {
  const byte* weights = a.data + weights_offset + i64(blockIdx.y) * slice_bytes;
  if (has_shared_weights) {
#pragma unroll 6
    for (int i = threadIdx.x; i < slice_bytes / 16; i += threads) shared_weights[i] = __ldg((const uint4*)weights + i);
    publish_weights();
    __syncthreads();
  }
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
        add_row(a, columns, weights, (turns - turn) % turns * width * 32, y, first, sums,
                [&] { results.load(a, x, max(y, top)); });
        if (y >= top) results.finish(a, x, y, sums + turn * row_sums);
#pragma unroll
        for (int i = 0; i < (rows - turns) * row_sums; ++i) sums[i] = sums[i + row_sums];
        results.start(sums + (rows - turns + turn) * row_sums);
      }
    }
  }
}
)cu";

std::string start_product(int columns) {
  const int count = columns / 2;
  std::vector<std::string> places;
  std::vector<std::string> sums;
  for (int i = 0; i < count; ++i) {
    places.push_back(fmt::format("%{}", i));
    sums.push_back(fmt::format("\"+f\"(d[{}])", i));
  }
  return fmt::format(
      "DEVICE void start_product(Sums& d, const u32* a, i64 matrices) {{\n"
      "  asm volatile(\"wgmma.mma_async.sync.aligned.m64n{}k16.f32.f16.f16 {{{}}}, "
      "{{%{}, %{}, %{}, %{}}}, %{}, 1, 1, 1, 0;\"\n      : {}\n"
      "      : \"r\"(a[0]), \"r\"(a[1]), \"r\"(a[2]), \"r\"(a[3]), \"l\"(matrices));\n}}\n",
      columns, fmt::join(places, ", "), count, count + 1, count + 2, count + 3, count + 4,
      fmt::join(sums, ", "));
}

// A type that loads a batch, and then gives it as the instructions want it.
std::string batch_type(const StepWriter& writer, const Batch& batch, int index,
                       std::vector<int>& columns) {
  const auto [stride_x, stride_y] = writer.layer->stride;
  std::string members;
  std::string loads;
  for (int own = 0; const Piece& piece : batch.pieces) {
    const int each = piece.chunk.count / 4;
    const bool is_thin =
        writer.formats.padded(writer.layer->inputs[piece.input].feature.operands[0]) < 8;
    members +=
        fmt::format("  Feature{}<{}> piece{}[{}];\n", piece.input, each, own, piece.columns.size());
    for (int place = 0; const int column : piece.columns) {
      loads += fmt::format(
          "    piece{}[{}].load(a, columns.at[{}], place_of(a, 1, y * {} + {}), "
          "{} + threadIdx.x % {} * {});\n",
          own, place++, find_or_add(columns, column), stride_y, piece.row, piece.chunk.first,
          is_thin ? 2 : 4, each);
    }
    ++own;
  }
  std::string words;
  for (int place = 0; place < 4 * batch.steps(); ++place) {
    std::string value = "0";
    if (place / 2 < std::ssize(batch.words)) {
      const Word& word = batch.words[place / 2];
      const Piece& piece = batch.pieces[word.piece];
      const int column =
          writer.layer->inputs[piece.input].taps[0].at(word.tap) + place % 2 * stride_x;
      value =
          fmt::format("columns.counts[{}] && counts(a, 1, y * {} + {}) ? piece{}[{}].pair({}) : 0",
                      find_or_add(columns, column), stride_y, piece.row, word.piece,
                      std::ranges::find(piece.columns, column) - piece.columns.begin(), word.word);
    }
    words += fmt::format("    f[{}][{}] = {};\n", place / 4, place % 4, value);
  }
  return fmt::format(
      "struct Batch{} {{\n{}"
      "  METHOD void load(const Arguments& a, const Columns& columns, int y) {{\n{}  }}\n"
      "  METHOD void unpack(const Arguments& a, const Columns& columns, int y, u32 (&f)[{}][4]) "
      "const {{\n{}  }}\n}};\n",
      index, members, loads, batch.steps(), words);
}

// Each batch is on its way while the one before is multiplied.
std::string add_row(const TensorShape& shape) {
  std::string text =
      "template <class Last> DEVICE void add_row(const Arguments& a, const Columns& columns, "
      "const byte* weights, int first, int y, Batch0& batch0, Sums& sums, Last load_last) {\n";
  for (int index = 0, first_step = 0; const Batch& batch : shape.batches) {
    text += fmt::format("  u32 f{0}[{1}][4];\n  batch{0}.unpack(a, columns, y, f{0});\n", index,
                        batch.steps());
    text += &batch == &shape.batches.back()
                ? "  load_last();\n  batch0.load(a, columns, y + 1);\n"
                : fmt::format("  Batch{0} batch{0};\n  batch{0}.load(a, columns, y);\n", index + 1);
    text += fmt::format("  multiply(sums, f{}, weights, first + {} * step_bytes);\n", index++,
                        first_step);
    first_step += batch.steps();
  }
  return text + "}\n";
}

std::string prefetch_rows(const StepWriter& writer) {
  const network::Layer& layer = *writer.layer;
  std::set<std::string> calls;
  const auto add = [&](network::TensorId id, std::array<int, 2> stride, int row) {
    calls.insert(fmt::format("  prefetch_row<{}, {}>(a.operands[{}], x, y * {} + {});\n",
                             writer.formats.pixel_bytes(id), stride[0], writer.operand_of(id),
                             stride[1], row));
  };
  for (const network::TensorId id : layer.activation.operands) add(id, {1, 1}, 0);
  for (const network::Input& input : layer.inputs) {
    for (const network::TensorId id : input.feature.operands) {
      for (int row = 0; row < layer.stride[1]; ++row)
        add(id, layer.stride, reach_of(layer, 1)[1] - row);
    }
  }
  return fmt::format("DEVICE void prefetch_rows(const Arguments& a, int x, int y) {{\n{}}}\n",
                     fmt::join(calls, ""));
}

// While one team stores a row, the others should keep the tensor cores busy.
void choose_teams(StepWriter& writer, const TensorShape& shape) {
  int loaded = 0;
  for (const Batch& batch : shape.batches)
    loaded = std::max(loaded, batch.registers + 4 * batch.steps());
  const network::Formula& activation = writer.layer->activation;
  const auto leaves = static_cast<int>(activation.operands.size() + activation.constants.size());
  const int registers = (2 * shape.rows + 1 + leaves) * shape.width / 4 + loaded + 32;
  const int teams = std::clamp(512 / registers, 2, 6);
  StepKernel& kernel = writer.kernel;
  kernel.shared_bytes = shape.has_shared_weights ? shape.slice_bytes() : 0;
  const bool shares_a_block = teams * kernel.shared_bytes > 48 << 10;
  kernel.threads = team_threads * (shares_a_block ? teams : 1);
  kernel.least_blocks = shares_a_block ? 1 : teams;
}

}  // namespace

StepKernel tensor_kernel(StepWriter writer) {
  const TensorShape shape = tensor_shape(writer);
  StepKernel& kernel = writer.kernel;
  kernel.cores = writer.formats.cores();
  if (!shape.has_shared_weights) kernel.cores = std::min(kernel.cores, TensorCores::ampere);
  kernel.block = {strip_width, shape.rows};
  kernel.slices = shape.slices;
  choose_teams(writer, shape);

  std::vector<int> columns;
  std::string batches;
  for (int index = 0; const Batch& batch : shape.batches)
    batches += batch_type(writer, batch, index++, columns);
  std::vector<std::string> places;
  std::vector<std::string> tests;
  for (const int column : columns) {
    const std::string place = fmt::format("a, 0, x * {} + {}", writer.layer->stride[0], column);
    places.push_back(fmt::format("place_of({})", place));
    tests.push_back(fmt::format("counts({})", place));
  }
  std::string code =
      constants({{"rows", shape.rows},
                 {"width", shape.width},
                 {"turns", shape.turns},
                 {"rows_ahead", rows_ahead},
                 {"column_count", std::ssize(columns)},
                 {"slice_bytes", shape.slice_bytes()},
                 {"has_shared_weights", shape.has_shared_weights},
                 {"weights_offset", writer.add_data(tensor_weights(writer, shape))}});
  code += tensor_types;
  code += kernel.cores == TensorCores::hopper
              ? start_product(shape.rows * shape.width) + std::string(multiply_in_warpgroups)
              : fmt::format("#define HAS_DEEP_MMA {:d}{}", kernel.cores == TensorCores::ampere,
                            multiply_in_warps);
  code += fmt::format(
      "DEVICE Columns columns_of(const Arguments& a, int x) {{ return {{{{{}}}, {{{}}}}}; }}\n",
      fmt::join(places, ", "), fmt::join(tests, ", "));
  return writer.finish(code + batches + add_row(shape) + prefetch_rows(writer) +
                       std::string(slide_down));
}

}  // namespace gaso::gpu

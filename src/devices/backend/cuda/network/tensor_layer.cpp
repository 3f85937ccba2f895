// A layer on tensor cores; see tensor_shape.hpp.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backend/cuda/network/tensor_code.hpp"
#include "backend/cuda/network/tensor_shape.hpp"
#include "backend/cuda/tasks/operations.hpp"
#include "base/lists.hpp"

namespace gaso::gpu {
namespace {

constexpr int team_threads = 128;
constexpr int strip_width = 64;
constexpr int rows_ahead = 2;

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

// A type that loads a batch, and then gives its words in the order that the instructions want.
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
    std::string value = "false, 0";
    if (place / 2 < std::ssize(batch.words)) {
      const Word& word = batch.words[place / 2];
      const Piece& piece = batch.pieces[word.piece];
      const int column =
          writer.layer->inputs[piece.input].taps[0].at(word.tap) + place % 2 * stride_x;
      value =
          fmt::format("columns.counts[{}] && counts(a, 1, y * {} + {}), piece{}[{}].pair({})",
                      find_or_add(columns, column), stride_y, piece.row, word.piece,
                      std::ranges::find(piece.columns, column) - piece.columns.begin(), word.word);
    }
    words += fmt::format("    take({}, {});\n", place, value);
  }
  return fmt::format(
      "struct Batch{} {{\n{}"
      "  METHOD void load(const Arguments& a, const Columns& columns, int y) {{\n{}  }}\n"
      "  template <class Take>\n  METHOD void visit(const Arguments& a, const Columns& columns, "
      "int y, Take take) const {{\n{}  }}\n}};\n",
      index, members, loads, words);
}

// Each batch is on its way while the one before is multiplied.
std::string add_row(const TensorShape& shape) {
  std::string text =
      "template <class Last> DEVICE void add_row(const Arguments& a, const Columns& columns, "
      "const byte* weights, int first, int y, Batch0& batch0, Sums& sums, Last load_last) {\n";
  for (int index = 0, first_step = 0; const Batch& batch : shape.batches) {
    text += fmt::format("  u32 f{0}[{1}][4];\n  unpack(a, columns, y, batch{0}, f{0});\n", index,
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
    loaded = std::max(loaded, (shape.pairs_rows ? 4 : 1) * batch.registers + 4 * batch.steps());
  const network::Formula& activation = writer.layer->activation;
  const auto leaves = static_cast<int>(activation.operands.size() + activation.constants.size());
  const int registers = (2 * shape.rows + 1 + leaves) * shape.width / 4 + loaded + 32;
  const int teams = std::clamp(512 / registers, 2, 6);
  StepKernel& kernel = writer.kernel;
  writer.shared_numbers_offset = shape.has_shared_weights ? shape.slice_bytes() : 0;
  kernel.shared_bytes = writer.shared_numbers_offset + writer.data_bytes();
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
  kernel.block = {strip_width, shape.pairs_rows ? 4 : shape.rows};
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
                 {"steps", shape.steps()},
                 {"turns", shape.turns},
                 {"step_bytes", shape.slice_bytes() / shape.steps()},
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
  code += batches + prefetch_rows(writer);
  code +=
      shape.pairs_rows ? std::string(slide_by_pairs) : add_row(shape) + std::string(slide_by_rows);
  return writer.finish(code + std::string(share_strips));
}

}  // namespace gaso::gpu

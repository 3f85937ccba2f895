// The steps without sums. A thread takes up to eight channels of one pixel.
#include <bit>

#include "backend/cuda/network/step_writer.hpp"
#include "backend/cuda/tasks/operations.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view for_each_piece = R"cu(
DEVICE void run(const Arguments& a) {
  const int across = (a.area[0].end - a.area[0].begin + block_width - 1) / block_width;
  const int left = a.area[0].begin + blockIdx.x % across * block_width;
  const int y = a.area[1].begin + blockIdx.x / across;
  for (int i = threadIdx.x; i < block_width * (padded / n); i += threads) {
    const int x = left + i / (padded / n), channel = i % (padded / n) * n;
    if (x >= a.area[0].end) return;
    float values[n];
    compute(a, x, y, channel, values);
    store(true, a, x, y, channel, values);
  }
}
)cu";

constexpr std::string_view apply_activation = R"cu(
DEVICE void compute(const Arguments& a, int x, int y, int channel, float* values) {
  Activation<n> activation;
  activation.load(a, x, y, channel);
#pragma unroll
  for (int i = 0; i < n; ++i) values[i] = activation.at(i);
}
)cu";

constexpr std::string_view apply_picks = R"cu(
DEVICE void compute(const Arguments& a, int x, int y, int channel, float* values) {
  const int4* picks = (const int4*)a.data + (y % period_y * period_x + x % period_x) * channels;
#pragma unroll
  for (int i = 0; i < n; i += together) {
    const int4 pick = __ldg(picks + min(channel + i, channels - together));
    const int column = x / period_x * stride_x + pick.z, row = y / period_y * stride_y + pick.w;
    load_pick<together>(a, pick.x, place_of(a, 0, column), place_of(a, 1, row), pick.y, values + i);
#pragma unroll
    for (int k = 0; k < together; ++k) {
      if (!counts(a, 0, column) || !counts(a, 1, row)) values[i + k] = __int_as_float(fill);
    }
  }
}
)cu";

int piece_of(const StepWriter& writer) { return std::min(writer.padded, 8); }

StepKernel by_pieces(StepWriter& writer, const std::string& code) {
  writer.kernel.block = {writer.padded <= 16 ? 256 : 64, 1};
  return writer.finish(
      constants({{"n", piece_of(writer)}, {"block_width", writer.kernel.block.width}}) + code +
      std::string(for_each_piece));
}

// Whether each piece of the result is a whole piece of one operand.
bool moves_whole_pieces(const network::Move& move, int channels, int piece) {
  for (std::size_t index = 0; index < move.picks.size(); ++index) {
    const network::Move::Pick& first = move.picks[index - index % piece];
    const network::Move::Pick& pick = move.picks[index];
    if (pick.tensor != first.tensor || pick.offset != first.offset || first.channel % piece != 0 ||
        pick.channel != first.channel + static_cast<int>(index % piece)) {
      return false;
    }
  }
  return channels % piece == 0;
}

}  // namespace

StepKernel arithmetic_kernel(StepWriter writer) {
  return by_pieces(writer, std::string(apply_activation));
}

StepKernel move_kernel(StepWriter writer) {
  const auto& move = std::get<network::Move>(writer.step.work);
  std::vector<std::uint32_t> picks;
  for (const auto& [tensor, channel, offset] : move.picks) {
    for (const int word : {writer.operand_of(tensor), channel, offset[0], offset[1]})
      picks.push_back(word);
  }
  writer.add_data(picks);
  const int piece = piece_of(writer);
  std::string code =
      constants({{"period_x", move.period[0]},
                 {"period_y", move.period[1]},
                 {"stride_x", move.stride[0]},
                 {"stride_y", move.stride[1]},
                 {"fill", std::bit_cast<int>(move.fill)},
                 {"together", moves_whole_pieces(move, writer.channels, piece) ? piece : 1}});
  code +=
      "template <int n> DEVICE void load_pick(const Arguments& a, int operand, int x, int y, "
      "int channel, float* values) {\n";
  for (int index = 0; const network::TensorId id : operands_of(writer.step)) {
    code += fmt::format(
        "  if (operand_count == 1 || operand == {0}) {{\n    {1} samples;\n"
        "    samples.load(a.operands[{0}], x, y, channel);\n"
        "    for (int i = 0; i < n; ++i) values[i] = samples.at(i);\n  }}\n",
        index++, writer.samples_type(id));
  }
  return by_pieces(writer, code + "}\n" + std::string(apply_picks));
}

}  // namespace gaso::gpu

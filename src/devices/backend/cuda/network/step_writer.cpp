#include "backend/cuda/network/step_writer.hpp"

#include <algorithm>
#include <bit>

#include "backend/cuda/device_functions.hpp"
#include "backend/cuda/emit.hpp"
#include "backend/cuda/expressions.hpp"
#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"
#include "network/tiles.hpp"
#include "opt/passes.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view step_helpers = R"cu(
#define METHOD __device__ __forceinline__
typedef long long i64;
extern __shared__ uint4 shared_memory[];
struct View { byte* data; int row_stride; };
struct Span { int begin, end; };
struct Arguments {
  const byte* data;
  View own, result;
  i64 plane_stride;
  Span area[2];
  int input_size[2];
  Span read[2];
  View operands[operand_count];
};

// Where to load for a place that may lie beyond the image, or beyond what the area needs.
DEVICE int place_of(const Arguments& a, int axis, int place) {
  const int size = a.input_size[axis];
  if (period_factor > 0 && (place < 0 || place >= size)) {
    const int period = max(period_factor * size - period_cut, 1);
    place = (place % period + period) % period;
    if (place >= size) place = period - place - (period_cut == 0);
  }
  return min(max(place, a.read[axis].begin), a.read[axis].end - 1);
}
DEVICE bool counts(const Arguments& a, int axis, int place) {
  return !is_zero_outside || u32(place) < u32(a.input_size[axis]);
}

DEVICE u32 pack_halves(float low, float high) {
#if __CUDA_ARCH__ >= 800
  u32 pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  return float_to_half(low) | float_to_half(high) << 16;
#endif
}

// `n` channels of a pixel that has `all`.
template <bool halves, int all, int n> struct Samples {
  static constexpr int size = halves ? 2 : 4, count = (n * size + 3) / 4;
  static constexpr int piece = count % 4 == 0 ? 4 : count % 2 == 0 ? 2 : 1;
  u32 words[count];

  static METHOD byte* address(const View& view, int x, int y, int channel) {
    return in_row(view.data + (i64(x) * (all * size) + channel * size), y, view.row_stride);
  }
  METHOD void load(const View& view, int x, int y, int channel) {
    const u32* from = (const u32*)address(view, x, y, channel);
#pragma unroll
    for (int i = 0; i < count; i += piece) {
      if constexpr (piece == 4) {
        const uint4 four = __ldg((const uint4*)(from + i));
        words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
      } else if constexpr (piece == 2) {
        const uint2 two = __ldg((const uint2*)(from + i));
        words[i] = two.x, words[i + 1] = two.y;
      } else {
        words[i] = n * size == 2 ? __ldg((const u16*)from) : __ldg(from + i);
      }
    }
  }
  METHOD float at(int i) const {
    return halves ? half_to_float(words[i / 2] >> i % 2 * 16) : __uint_as_float(words[i]);
  }
  METHOD u32 pair(int i) const { return halves ? words[i] : pack_halves(at(2 * i), at(2 * i + 1)); }

  static METHOD void store(bool wanted, const View& view, int x, int y, int channel, const float* values) {
    u32 w[count];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      w[i] = halves ? pack_halves(values[2 * i], values[2 * i + 1]) : __float_as_uint(values[i]);
    }
    byte* to = address(view, x, y, channel);
#pragma unroll
    for (int i = 0; i < count; i += piece) {
      if constexpr (piece == 4) store_if(wanted, to + 4 * i, uint4{w[i], w[i + 1], w[i + 2], w[i + 3]});
      if constexpr (piece == 2) store_if(wanted, to + 4 * i, uint2{w[i], w[i + 1]});
      if constexpr (piece == 1) store_if(wanted, to + 4 * i, w[i]);
    }
  }
};

// A number for each channel, among the step's data.
template <int n> struct Numbers : Samples<false, 0, n> {
  METHOD void load(const Arguments& a, int offset, int channel) {
    if constexpr (shared_numbers_offset < 0) {
      Samples<false, 0, n>::load({(byte*)a.data + offset, 0}, 0, 0, channel);
    } else {
      struct __align__(n * 4 < 16 ? n * 4 : 16) Words { u32 at[n]; };
      const Words own = *(const Words*)((byte*)shared_memory + shared_numbers_offset + offset + 4 * channel);
#pragma unroll
      for (int i = 0; i < n; ++i) this->words[i] = own.at[i];
    }
  }
};

template <int n>
DEVICE void store(bool wanted, const Arguments& a, int x, int y, int channel, float (&values)[n]) {
#pragma unroll
  for (int i = 0; i < n; ++i) {
    if (channels < padded && channel + i >= channels) values[i] = 0;
    if (rounds && is_result && !result_has_halves) values[i] = half_to_float(float_to_half(values[i]));
  }
  if (is_kept) Samples<own_has_halves, padded, n>::store(wanted, a.own, x, y, channel, values);
  constexpr int piece = n < 4 ? n : 4;
#pragma unroll
  for (int i = 0; is_result && i < n; i += piece) {
    const View plane{a.result.data + (channel + i) / 4 * a.plane_stride, a.result.row_stride};
    const bool is_there = channels == padded || (channel + i) / 4 * 4 < channels;
    Samples<result_has_halves, 4, piece>::store(wanted && is_there, plane, x, y, (channel + i) % 4, values + i);
  }
}
)cu";

// A border that repeats the image does so every `period_factor * size - period_cut` pixels.
std::string border_settings(ir::Border border) {
  const bool mirrors = border == ir::Border::symmetric || border == ir::Border::reflect101;
  return constants({{"is_zero_outside", border == ir::Border::zero},
                    {"period_factor", mirrors                      ? 2
                                      : border == ir::Border::wrap ? 1
                                                                   : 0},
                    {"period_cut", border == ir::Border::reflect101 ? 2 : 0}});
}

}  // namespace

StepWriter::StepWriter(const TensorFormats& all, const network::Step& own)
    : formats(all),
      network(all.network()),
      step(own),
      layer(std::get_if<network::Layer>(&own.work)),
      channels(network[own.result].channels),
      padded(all.padded(own.result)),
      operands_(operands_of(own)) {
  const network::TensorId id = step.result;
  text_ =
      constants({{"operand_count", std::ssize(operands_)},
                 {"channels", channels},
                 {"padded", padded},
                 {"rounds", network[id].holds_halves},
                 {"is_kept", formats.is_kept(id)},
                 {"own_has_halves", formats.has_halves(id)},
                 {"is_result", std::ranges::count(network.results, id)},
                 {"result_has_halves", result_layout(network, 1).format.type == SampleType::f16}});
  text_ += border_settings(std::visit([](const auto& work) { return work.border; }, step.work));
  text_ += step_helpers;
  if (layer == nullptr) return;
  text_ += formula_type("Activation", layer->activation);
  for (int index = 0; const network::Input& input : layer->inputs)
    text_ += formula_type(fmt::format("Feature{}", index++), input.feature);
  std::vector<float> bias = layer->bias;
  for (float& one : bias) one += 0.0F;  // A sum is then never -0, whatever zeros it skips.
  text_ += constants({{"bias_offset", add_floats(bias, round_up(padded, 8))}});
}

int StepWriter::add_data(std::span<const std::uint32_t> words) {
  const std::size_t first = kernel.data.size();
  kernel.data.resize(first + round_up(words.size(), 4));
  std::ranges::copy(words, kernel.data.begin() + static_cast<std::ptrdiff_t>(first));
  return static_cast<int>(4 * first);
}

int StepWriter::add_floats(std::vector<float> floats, std::size_t length) {
  floats.resize(length);
  std::vector<std::uint32_t> words(length);
  std::ranges::transform(floats, words.begin(),
                         [](float one) { return std::bit_cast<std::uint32_t>(one); });
  return add_data(words);
}

int StepWriter::operand_of(network::TensorId id) const {
  return static_cast<int>(std::ranges::find(operands_, id) - operands_.begin());
}

std::string StepWriter::samples_type(network::TensorId id) const {
  return fmt::format("Samples<{}, {}, n>", formats.has_halves(id), formats.padded(id));
}

std::string StepWriter::formula_type(const std::string& name, const network::Formula& formula) {
  std::string members;
  std::string loads;
  for (int index = 0; const network::TensorId id : formula.operands) {
    members += fmt::format("  {} operand{};\n", samples_type(id), index);
    loads += fmt::format("    operand{}.load(a.operands[{}], x, y, channel);\n", index++,
                         operand_of(id));
  }
  for (int index = 0; const std::vector<float>& constant : formula.constants) {
    members += fmt::format("  Numbers<n> constant{};\n", index);
    loads += fmt::format("    constant{}.load(a, {}, channel);\n", index++,
                         add_floats(constant, round_up(padded, 8)));
  }
  // Rounding to whole numbers would turn a last bit into a whole step.
  const ir::Function code = network.is_fast && !layer->is_whole
                                ? opt::with_estimates(opt::contract_products(formula.code))
                                : formula.code;
  std::string statements;
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (code[id].op == ir::Op::constant) continue;
    std::string value = "sum";
    if (code[id].op != ir::Op::uniform) {
      value = expression_for(code, id);
    } else if (const auto [kind, index] = network::leaf_of(code, code[id]);
               kind != network::Leaf::sum) {
      value =
          fmt::format("{}{}.at(i)", kind == network::Leaf::operand ? "operand" : "constant", index);
    }
    statements +=
        fmt::format("    {} {} = {};\n", type_name(code[id].type), name_of(code, id), value);
  }
  const bool is_operand = formula.is_leaf() && formula.operands.size() == 1;
  return fmt::format(
      "template <int n> struct {} {{\n{}"
      "  METHOD void load(const Arguments& a, int x, int y, int channel) {{\n{}  }}\n"
      "  METHOD float at(int i, float sum = 0) const {{\n{}    return {};\n  }}\n"
      "  METHOD u32 pair(int i) const {{ return {}; }}\n}};\n",
      name, members, loads, statements, name_of(code, code.results[0]),
      is_operand ? "operand0.pair(i)" : "pack_halves(at(2 * i), at(2 * i + 1))");
}

StepKernel StepWriter::finish(std::string_view code) {
  kernel.source = fmt::format(
      "{}{}{}{}{}{}extern \"C\" __global__ void __launch_bounds__(threads, {}) {}(const IN_PLACE "
      "Arguments a) {{ run(a); }}\n",
      kernel.cores == TensorCores::hopper ? only_for_hopper : "", device_functions(),
      in_place_macro,
      constants({{"threads", kernel.threads}, {"shared_numbers_offset", shared_numbers_offset}}),
      text_, code, kernel.least_blocks, kernel_name);
  return std::move(kernel);
}

}  // namespace gaso::gpu

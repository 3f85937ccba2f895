#include "backend/cuda/expressions.hpp"

#include <bit>
#include <optional>

#include "base/error.hpp"

namespace gaso::gpu {
namespace {

using ir::Id;
using ir::Op;

bool is_constant(const ir::Function& code, Id id, float value) {
  return code[id].op == Op::constant && code[id].immediate == std::bit_cast<int>(value);
}

std::string literal(const ir::Node& node) {
  if (node.type == ir::Type::boolean) return node.immediate != 0 ? "true" : "false";
  if (node.type == ir::Type::i32) {
    if (node.immediate == INT32_MIN) return "(-2147483647 - 1)";
    return fmt::format(fmt::runtime(node.immediate < 0 ? "({})" : "{}"), node.immediate);
  }
  const auto value = std::bit_cast<float>(node.immediate);
  if (!std::isnormal(value) && value != 0) return fmt::format("__int_as_float({})", node.immediate);
  return fmt::format(fmt::runtime(std::signbit(value) ? "({:#}f)" : "{:#}f"), value);
}

// The instruction differs from the IR only on a NaN second operand and on zeros of opposite sign.
bool native_extreme_is_exact(const ir::Function& code, const ir::Node& node) {
  const ir::Interval second = code.bounds[node.args[1]];
  return second.low > 0 || second.high < 0 ||
         (node.op == Op::max && is_constant(code, node.args[1], 0));
}

// Then a reciprocal or a root needs no test for the ends of the floats.
bool is_ordinary(const ir::Function& code, Id id) {
  return code.bounds[id].within(0x1p-100, 0x1p100);
}

std::string_view float_pattern(const ir::Function& code, const ir::Node& node) {
  switch (node.op) {
    case Op::add:
      return "{0} + {1}";
    case Op::sub:
      return "{0} - {1}";
    case Op::mul:
      return "{0} * {1}";
    case Op::div:
      return is_constant(code, node.args[0], 1) &&
                     (node.immediate == ir::in_range || is_ordinary(code, node.args[1]))
                 ? "reciprocal({1})"
                 : "{0} / {1}";
    case Op::fma:
      return "__fmaf_rn({0}, {1}, {2})";
    case Op::min:
      return native_extreme_is_exact(code, node) ? "fminf({0}, {1})" : "lesser({0}, {1})";
    case Op::max:
      return native_extreme_is_exact(code, node) ? "fmaxf({0}, {1})" : "greater({0}, {1})";
    case Op::min_number:
      return "fminf({0}, {1})";
    case Op::max_number:
      return "fmaxf({0}, {1})";
    case Op::estimate:
      return "estimate{3}({0})";
    case Op::negate:
      return "-{0}";
    case Op::abs:
      return "fabsf({0})";
    case Op::sqrt:
      return is_ordinary(code, node.args[0]) ? "root({0})" : "__fsqrt_rn({0})";
    case Op::floor:
      return "floorf({0})";
    case Op::round_even:
      return "rintf({0})";
    case Op::to_int:
      return "__float2int_rz({0})";
    case Op::bitcast:
      return "__float_as_int({0})";
    case Op::float_to_half:
      return "float_to_half({0})";
    case Op::pack_bytes:
      return "pack_bytes({0}, {1}, {2})";
    case Op::floor_bits:
      return "__float_as_int(__fadd_rd({0}, 8388608.0f))";
    default:
      broken_invariant(fmt::format("the CUDA back end cannot compute '{}'", ir::name_of(node.op)));
  }
}

std::string_view integer_pattern(const ir::Function& code, Id id) {
  const ir::Node& node = code[id];
  // Signed arithmetic folds into addresses, but must not overflow.
  const bool wraps = !code.bounds[id].within(-0x1p31 + 1, 0x1p31 - 2);
  switch (node.op) {
    case Op::add:
      return wraps ? "u32({0}) + u32({1})" : "{0} + {1}";
    case Op::sub:
      return wraps ? "u32({0}) - u32({1})" : "{0} - {1}";
    case Op::mul:
      return wraps ? "u32({0}) * u32({1})" : "{0} * {1}";
    case Op::min:
      return "min({0}, {1})";
    case Op::max:
      return "max({0}, {1})";
    case Op::bit_and:
      return "{0} & {1}";
    case Op::bit_or:
      return "{0} | {1}";
    case Op::bit_xor:
      return "{0} ^ {1}";
    case Op::shift_left:
      return "u32({0}) << ({1} & 31)";
    case Op::shift_right:
      return "{0} >> ({1} & 31)";
    case Op::shift_right_unsigned:
      return "u32({0}) >> ({1} & 31)";
    case Op::floor_div:
      return code.bounds[node.args[0]].low >= 0 ? "u32({0}) / {1}"
                                                : "u32({0} ^ ({0} >> 31)) / {1} ^ ({0} >> 31)";
    case Op::div_signed:
      return "divide_signed({0}, {1})";
    case Op::div_unsigned:
      return "divide_unsigned({0}, {1})";
    case Op::mul_high_unsigned:
      return "__umulhi({0}, {1})";
    case Op::less_unsigned:
      return "u32({0}) < u32({1})";
    case Op::to_float:
      return "float({0})";
    case Op::unsigned_to_float:
      return "float(u32({0}))";
    case Op::bitcast:
      return "__int_as_float({0})";
    case Op::half_to_float:
      return "half_to_float({0})";
    case Op::select:
      return "{0} ? {1} : {2}";
    case Op::permute:
      return "__byte_perm({0}, {1}, {3:#06x})";
    default:
      broken_invariant(fmt::format("the CUDA back end cannot compute '{}'", ir::name_of(node.op)));
  }
}

std::string_view pattern_for(const ir::Function& code, Id id) {
  const ir::Node& node = code[id];
  if (node.op == Op::less) return "{0} < {1}";
  if (node.op == Op::less_equal) return "{0} <= {1}";
  if (node.op == Op::equal) return "{0} == {1}";
  const ir::Node& first = code[node.args[0]];
  if (first.type != ir::Type::f32) return integer_pattern(code, id);
  return float_pattern(code, node);
}

// A clamp to 0..1 is a flag on the instruction before it.
std::optional<Id> saturated_value(const ir::Function& code, const ir::Node& node) {
  if (node.op != Op::min || node.type != ir::Type::f32 || !is_constant(code, node.args[1], 1))
    return {};
  const ir::Node& inner = code[node.args[0]];
  if (inner.op != Op::max || !is_constant(code, inner.args[1], 0)) return {};
  return inner.args[0];
}

}  // namespace

std::string_view type_name(ir::Type type) {
  return std::array{"bool", "int", "float"}.at(static_cast<std::size_t>(type));
}

std::string name_of(const ir::Function& code, Id id) {
  if (id == ir::none) return {};
  return code[id].op == Op::constant ? literal(code[id]) : fmt::format("v{}", id);
}

std::string from_bits(ir::Type type, const std::string& bits) {
  return type == ir::Type::f32 ? fmt::format("__int_as_float({})", bits) : bits;
}

std::string instruction_for(const ir::Function& code, Id id, bool follows_from_pixels) {
  const ir::Node& node = code[id];
  const auto [a, b, c] = node.args;
  const auto call = [&](std::string_view macro, const std::string& last = {}) {
    return fmt::format("{}(v{}, {}, {}{}{});", macro, id, name_of(code, a), name_of(code, b),
                       last.empty() ? "" : ", ", last);
  };
  switch (node.op) {
    case Op::min:
    case Op::max:
      // The compiler gains from knowing the range of a coordinate.
      if (node.type != ir::Type::i32 || !follows_from_pixels) return {};
      return call(node.op == Op::min ? "MIN" : "MAX");
    case Op::min_pair:
      return call("MIN_PAIR");
    case Op::max_pair:
      return call("MAX_PAIR");
    case Op::permute:
      // And it needs fewer registers if it sees which bytes are known.
      if (code[b].op == Op::constant) return {};
      return call("PERMUTE", fmt::format("{:#06x}", node.immediate));
    case Op::dot_bytes:
      return call("DOT_BYTES", name_of(code, c));
    case Op::dot_pair:
      return call(fmt::format("DOT_PAIR{}", node.immediate), name_of(code, c));
    default:
      return {};
  }
}

std::string expression_for(const ir::Function& code, Id id) {
  const ir::Node& node = code[id];
  if (const auto value = saturated_value(code, node)) {
    return fmt::format("__saturatef({})", name_of(code, *value));
  }
  // The conversion takes either half of a register as it is.
  if (node.op == Op::half_to_float && code[node.args[0]].op == Op::permute) {
    const ir::Node& picked = code[node.args[0]];
    if (const int picks = picked.immediate & 0xFF; picks == 0x10 || picks == 0x32) {
      return fmt::format("{}half_to_float({})", picks == 0x32 ? "upper_" : "",
                         name_of(code, picked.args[0]));
    }
  }
  if (node.op == Op::floor_div && code.bounds[node.args[0]].low < 0) {
    if (const auto divisor = static_cast<unsigned>(code[node.args[1]].immediate);
        std::has_single_bit(divisor))
      return fmt::format("{} >> {}", name_of(code, node.args[0]), std::countr_zero(divisor));
  }
  return fmt::format(fmt::runtime(pattern_for(code, id)), name_of(code, node.args[0]),
                     name_of(code, node.args[1]), name_of(code, node.args[2]), node.immediate);
}

}  // namespace gaso::gpu

#include "ir/interpreter.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "base/half.hpp"

namespace gaso::ir {
namespace {

using Bits = std::uint32_t;

Bits bits_of(float value) { return std::bit_cast<Bits>(value); }

Bits saturated_int(float value) {
  if (std::isnan(value)) return 0;
  return static_cast<std::int32_t>(std::clamp<double>(value, -0x1p31, 0x1p31 - 1));
}

Bits saturated_byte(float value) {
  return std::clamp(static_cast<std::int32_t>(saturated_int(value)), 0, 255);
}

float estimated(Estimate function, float a) {
  const std::array results{std::exp2(a), std::log2(a), std::sin(a),     std::cos(a),
                           1 / a,        std::sqrt(a), 1 / std::sqrt(a)};
  return results.at(static_cast<std::size_t>(function));
}

Bits compute_on_floats(const Node& node, float a, float b, float c) {
  switch (node.op) {
    case Op::estimate:
      return bits_of(estimated(static_cast<Estimate>(node.immediate), a));
    case Op::min_number:
      return bits_of(std::fmin(a, b));
    case Op::max_number:
      return bits_of(std::fmax(a, b));
    case Op::add:
      return bits_of(a + b);
    case Op::sub:
      return bits_of(a - b);
    case Op::mul:
      return bits_of(a * b);
    case Op::div:
      return bits_of(a / b);
    case Op::fma:
      return bits_of(std::fma(a, b, c));
    case Op::min:
      return bits_of(a < b ? a : b);
    case Op::max:
      return bits_of(a > b ? a : b);
    case Op::less:
      return a < b;
    case Op::less_equal:
      return a <= b;
    case Op::equal:
      return a == b;
    case Op::negate:
      return bits_of(-a);
    case Op::abs:
      return bits_of(std::abs(a));
    case Op::sqrt:
      return bits_of(std::sqrt(a));
    case Op::floor:
      return bits_of(std::floor(a));
    case Op::round_even:
      return bits_of(std::nearbyint(a));
    case Op::to_int:
      return saturated_int(a);
    case Op::bitcast:
      return bits_of(a);
    case Op::float_to_half:
      return float_to_half(a);
    case Op::floor_bits:
      return bits_of(0x1p23F + std::floor(a));
    case Op::pack_bytes:
      return bits_of(c) << 16 | saturated_byte(b) << 8 | saturated_byte(a);
    default:
      broken_invariant("not an operation on floats");
  }
}

Bits permute(Bits a, Bits b, int selector) {
  const std::uint64_t bytes = std::uint64_t{b} << 32 | a;
  Bits result = 0;
  for (int index = 0; index < 4; ++index) {
    result |= (bytes >> 8 * (selector >> 4 * index & 7) & 0xFF) << 8 * index;
  }
  return result;
}

Bits dot_bytes(Bits bytes, Bits weights, Bits sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += (bytes >> shift & 0xFF) * static_cast<std::int8_t>(weights >> shift);
  }
  return sum;
}

Bits dot_pair(Bits weights, Bits bytes, Bits sum, int flags) {
  if ((flags & upper_bytes) != 0) bytes >>= 16;
  for (int index = 0; index < 2; ++index) {
    const Bits half = weights >> 16 * index & 0xFFFF;
    const Bits weight = (flags & unsigned_weights) != 0 ? half : static_cast<std::int16_t>(half);
    sum += weight * (bytes >> 8 * index & 0xFF);
  }
  return sum;
}

Bits compute_on_integers(const Node& node, Bits a, Bits b, Bits c) {
  const auto signed_a = static_cast<std::int32_t>(a);
  const auto signed_b = static_cast<std::int32_t>(b);
  switch (node.op) {
    case Op::add:
      return a + b;
    case Op::sub:
      return a - b;
    case Op::mul:
      return a * b;
    case Op::min:
      return std::min(signed_a, signed_b);
    case Op::max:
      return std::max(signed_a, signed_b);
    case Op::less:
      return signed_a < signed_b;
    case Op::less_equal:
      return signed_a <= signed_b;
    case Op::equal:
      return a == b;
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::shift_left:
      return a << (b & 31);
    case Op::shift_right:
      return signed_a >> (b & 31);
    case Op::shift_right_unsigned:
      return a >> (b & 31);
    case Op::floor_div:
      return gaso::floor_div(signed_a, signed_b);
    case Op::div_signed:
      return b == 0 ? 0 : static_cast<Bits>(std::int64_t{signed_a} / signed_b);
    case Op::div_unsigned:
      return b == 0 ? 0 : a / b;
    case Op::mul_high_unsigned:
      return std::uint64_t{a} * b >> 32;
    case Op::less_unsigned:
      return a < b;
    case Op::to_float:
      return bits_of(static_cast<float>(signed_a));
    case Op::unsigned_to_float:
      return bits_of(static_cast<float>(a));
    case Op::bitcast:
      return a;
    case Op::half_to_float:
      return bits_of(half_to_float(static_cast<std::uint16_t>(a)));
    case Op::select:
      return a != 0 ? b : c;
    case Op::permute:
      return permute(a, b, node.immediate);
    case Op::dot_bytes:
      return dot_bytes(a, b, c);
    case Op::dot_pair:
      return dot_pair(a, b, c, node.immediate);
    case Op::min_pair:
      return std::min(a & 0xFFFF, b & 0xFFFF) | std::min(a >> 16, b >> 16) << 16;
    case Op::max_pair:
      return std::max(a & 0xFFFF, b & 0xFFFF) | std::max(a >> 16, b >> 16) << 16;
    default:
      broken_invariant(fmt::format("the interpreter cannot compute '{}'", name_of(node.op)));
  }
}

}  // namespace

Bits compute(const Node& node, Type operand_type, Bits a, Bits b, Bits c) {
  if (operand_type != Type::f32) return compute_on_integers(node, a, b, c);
  return compute_on_floats(node, std::bit_cast<float>(a), std::bit_cast<float>(b),
                           std::bit_cast<float>(c));
}

int apply_border(Border border, int position, int extent) {
  if (position >= 0 && position < extent) return position;
  switch (border) {
    case Border::clamp:
      return std::clamp(position, 0, extent - 1);
    case Border::symmetric: {
      const int phase = gaso::floor_mod<std::int64_t>(position, std::int64_t{2} * extent);
      return std::min(phase, 2 * extent - 1 - phase);
    }
    case Border::reflect101: {
      const int period = std::max(2 * extent - 2, 1);
      const int phase = gaso::floor_mod<std::int64_t>(position, period);
      return std::min(phase, period - phase);
    }
    case Border::wrap:
      return gaso::floor_mod<std::int64_t>(position, extent);
    case Border::zero:
      return -1;
    default:
      broken_invariant(fmt::format("a read at {} of {} was promised inside", position, extent));
  }
}

Interpreter::Interpreter(const Function& function, std::vector<Bits> uniforms, Loader loader)
    : function_(function),
      uniforms_(std::move(uniforms)),
      loader_(std::move(loader)),
      values_(function.nodes.size()),
      results_(function.results.size()) {}

std::span<const Bits> Interpreter::run(int x, int y) {
  for (Id id = 0; id < function_.size(); ++id) {
    const Node& node = function_[id];
    const auto arg = [&](int index) {
      return node.args[index] == none ? 0 : values_[node.args[index]];
    };
    Bits& value = values_[id];
    switch (node.op) {
      case Op::constant:
        value = node.immediate;
        break;
      case Op::x:
        value = x;
        break;
      case Op::y:
        value = y;
        break;
      case Op::uniform:
        value = uniforms_[node.immediate];
        break;
      case Op::table: {
        const std::vector<Bits>& entries = function_.tables[node.immediate]->bits;
        ensure(arg(0) < entries.size(), "a table is read beyond its end");
        value = entries[arg(0)];
        break;
      }
      case Op::load:
        value = loader_(node, static_cast<int>(arg(0)), static_cast<int>(arg(1)));
        break;
      case Op::loop:
        value = 0;
        break;
      case Op::carried:
        value = arg(0);
        break;
      case Op::carry:
        value = arg(1);
        break;
      case Op::end_loop:
        id = finish_iteration(id);
        break;
      default:
        value = compute(node, function_[node.args[0]].type, arg(0), arg(1), arg(2));
    }
  }
  for (std::size_t index = 0; index < results_.size(); ++index) {
    results_[index] = values_[function_.results[index]];
  }
  return results_;
}

Id Interpreter::finish_iteration(Id end) {
  const auto [loop, again, unused] = function_[end].args;
  const Bits limit = function_[loop].immediate;
  if (values_[again] == 0 || (limit != 0 && values_[loop] + 1 >= limit)) return end;
  ++values_[loop];
  Id last_carried = loop;
  for (Id carry = end - 1; function_[carry].op == Op::carry; --carry) {
    values_[function_[carry].args[0]] = values_[carry];
    ++last_carried;
  }
  return last_carried;
}

}  // namespace gaso::ir

#include "ir/function.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "ir/ops.hpp"

namespace gaso::ir {
namespace {

constexpr auto op_table = std::to_array<OpInfo>({
    {"constant", "", 'a', false},
    {"x", "", 'i', false},
    {"y", "", 'i', false},
    {"uniform", "", 'n', false},
    {"add", "nn", 'n', true},
    {"sub", "nn", 'n', true},
    {"mul", "nn", 'n', true},
    {"min", "nn", 'n', true},
    {"max", "nn", 'n', true},
    {"less", "nn", 'b', true},
    {"less_equal", "nn", 'b', true},
    {"equal", "aa", 'b', true},
    {"and", "ll", 'l', true},
    {"or", "ll", 'l', true},
    {"xor", "ll", 'l', true},
    {"shift_left", "ii", 'i', true},
    {"shift_right", "ii", 'i', true},
    {"shift_right_unsigned", "ii", 'i', true},
    {"floor_div", "ii", 'i', true},
    {"div_signed", "ii", 'i', true},
    {"div_unsigned", "ii", 'i', true},
    {"mul_high_unsigned", "ii", 'i', true},
    {"less_unsigned", "ii", 'b', true},
    {"div", "ff", 'f', true},
    {"fma", "fff", 'f', true},
    {"negate", "f", 'f', true},
    {"abs", "f", 'f', true},
    {"sqrt", "f", 'f', true},
    {"floor", "f", 'f', true},
    {"round_even", "f", 'f', true},
    {"to_float", "i", 'f', true},
    {"unsigned_to_float", "i", 'f', true},
    {"to_int", "f", 'i', true},
    {"bitcast", "n", 'o', true},
    {"half_to_float", "i", 'f', true},
    {"float_to_half", "f", 'i', true},
    {"select", "baa", 'a', true},
    {"table", "i", 'n', false},
    {"load", "ii", 'n', false},
    {"sample", "ff", 'f', false},
    {"loop", "", 'i', false},
    {"carried", "ai", 'a', false},
    {"carry", "aa", 'a', false},
    {"end_loop", "ib", 'i', false},
    {"estimate", "f", 'f', true},
    {"min_number", "ff", 'f', true},
    {"max_number", "ff", 'f', true},
    {"texture", "ff", 'f', false},
    {"read", "ii", 'n', false},
    {"read_bytes", "ii", 'i', false},
    {"word", "i", 'i', false},
    {"permute", "ii", 'i', true},
    {"min_pair", "ii", 'i', true},
    {"max_pair", "ii", 'i', true},
    {"floor_bits", "f", 'i', true},
    {"pack_bytes", "ffi", 'i', true},
    {"dot_bytes", "iii", 'i', true},
    {"dot_pair", "iii", 'i', true},
    {"previous", "a", 'a', false},
});
static_assert(op_table.size() == static_cast<std::size_t>(Op::previous) + 1);

// Bounds are widened to powers of two, so that the code does not follow a table's contents.
double widened(double bound) {
  if (bound == 0 || !std::isfinite(bound)) return bound;
  return std::copysign(std::exp2(std::ceil(std::log2(std::abs(bound)))), bound);
}

template <class Number>
std::shared_ptr<const Table> make_table(Type type, const std::vector<Number>& values) {
  ensure(!values.empty(), "an empty table");
  Table table{type, {}, {0, 0}};
  table.bits.reserve(values.size());
  bool finite = true;
  for (const Number value : values) {
    table.bits.push_back(std::bit_cast<std::uint32_t>(value));
    table.bounds.low = std::min<double>(table.bounds.low, value);
    table.bounds.high = std::max<double>(table.bounds.high, value);
    finite = finite && std::isfinite(static_cast<double>(value));
  }
  const Interval widest = Interval::of(type);
  // A curve for bytes keeps them narrow.
  if (type == Type::i32 && values.size() == 256 && table.bounds.within(0, 255)) {
    table.bounds = {0, 255};
    return std::make_shared<const Table>(std::move(table));
  }
  const double least_high = type == Type::i32 ? 1 << 24 : 1;
  table.bounds = {std::max(widened(table.bounds.low), widest.low),
                  std::clamp(widened(table.bounds.high), least_high, widest.high)};
  if (!finite) table.bounds = widest;
  return std::make_shared<const Table>(std::move(table));
}

}  // namespace

Interval Interval::of(Type type) {
  if (type == Type::boolean) return {0, 1};
  return type == Type::i32 ? Interval{-0x1p31, 0x1p31 - 1} : Interval{};
}

std::shared_ptr<const Table> Table::of(const std::vector<float>& values) {
  return make_table(Type::f32, values);
}

std::shared_ptr<const Table> Table::of(const std::vector<std::int32_t>& values) {
  return make_table(Type::i32, values);
}

const OpInfo& info_of(Op op) { return op_table[static_cast<std::size_t>(op)]; }
std::string_view name_of(Op op) { return info_of(op).name; }
int operand_count(Op op) { return static_cast<int>(info_of(op).operands.size()); }

std::string_view name_of(Type type) {
  return std::array{"bool", "i32", "f32"}.at(static_cast<std::size_t>(type));
}

std::string_view name_of(Border border) {
  return std::array{"inside", "clamp", "symmetric", "reflect101", "wrap", "zero", "far_inside"}.at(
      static_cast<std::size_t>(border));
}

bool is_inexact(const Node& node) {
  constexpr std::array on_floats{Op::add, Op::sub,  Op::mul,   Op::div,
                                 Op::fma, Op::sqrt, Op::floor, Op::round_even};
  return node.op == Op::to_int ||
         (node.type == Type::f32 && std::ranges::count(on_floats, node.op) > 0);
}

LoopParts parts_of(const Function& function, Id loop) {
  LoopParts parts;
  Id id = loop + 1;
  for (; function[id].op == Op::carried; ++id) parts.carried.push_back(id);
  while (function[id].op != Op::end_loop || function[id].args[0] != loop) ++id;
  parts.end = id;
  for (id -= static_cast<Id>(parts.carried.size()); id < parts.end; ++id) {
    parts.carries.push_back(id);
  }
  return parts;
}

bool ends_by_count(const Function& function, Id end) {
  const auto [loop, again, unused] = function[end].args;
  return function[again].op == Op::constant || function[loop].args[0] != none;
}

int most_iterations(const Function& function, Id loop) {
  const Id last = function[loop].args[0];
  if (last == none) return function[loop].immediate;
  return static_cast<int>(function.uniforms[function[last].immediate].bits) + 1;
}

std::vector<int> use_counts(const Function& function) {
  std::vector<int> uses(function.nodes.size());
  for (const Id result : function.results) ++uses[result];
  for (const Node& node : function.nodes) {
    for (const Id arg : node.args) {
      if (arg != none) ++uses[arg];
    }
  }
  return uses;
}

double number_of(Type type, std::uint32_t bits) {
  if (type == Type::f32) return std::bit_cast<float>(bits);
  return static_cast<std::int32_t>(bits);
}

}  // namespace gaso::ir

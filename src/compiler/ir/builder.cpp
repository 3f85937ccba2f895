#include "ir/builder.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "ir/bounds.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "ir/simplify.hpp"

namespace gaso::ir {
namespace {

std::size_t hash_of(const Node& node) {
  static_assert(sizeof(Node) == 20);
  std::uint64_t hash = 0;
  for (const std::uint32_t word : std::bit_cast<std::array<std::uint32_t, 5>>(node)) {
    hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15;
  }
  return hash >> 32;
}

Type result_type(Op op, Value a, Value b) {
  switch (info_of(op).result) {
    case 'b':
      return Type::boolean;
    case 'i':
      return Type::i32;
    case 'f':
      return Type::f32;
    case 'o':
      return a.type() == Type::f32 ? Type::i32 : Type::f32;
    default:
      return op == Op::select ? b.type() : a.type();
  }
}

std::optional<std::uint32_t> folded(const Function& function, const Node& node) {
  std::array<std::uint32_t, 3> bits{};
  for (int index = 0; index < operand_count(node.op); ++index) {
    const Node& operand = function[node.args[index]];
    if (operand.op != Op::constant) return {};
    bits[index] = operand.immediate;
  }
  return compute(node, function[node.args[0]].type, bits[0], bits[1], bits[2]);
}

}  // namespace

Node Value::node() const { return builder->function()[id]; }
Interval Value::bounds() const { return builder->function().bounds[id]; }

std::optional<double> Value::constant() const {
  const Node self = node();
  if (self.op != Op::constant) return {};
  return number_of(self.type, self.immediate);
}

Builder::Builder() : slots_(256, none) {}

Value Builder::boolean(bool value) {
  return make({.op = Op::constant, .type = Type::boolean, .immediate = value ? 1 : 0});
}

Value Builder::integer(std::int32_t value) {
  return make({.op = Op::constant, .type = Type::i32, .immediate = value});
}

Value Builder::real(float value) {
  return make({.op = Op::constant, .type = Type::f32, .immediate = std::bit_cast<int>(value)});
}

Value Builder::constant(Type type, double value) {
  if (type == Type::f32) return real(static_cast<float>(value));
  if (type == Type::boolean) return boolean(value != 0);
  ensure(value == std::trunc(value) && value >= -0x1p31 && value < 0x1p32,
         "a literal does not fit in an i32");
  return integer(static_cast<std::int32_t>(static_cast<std::int64_t>(value)));
}

Value Builder::x(int last) { return make({.op = Op::x}, {0, static_cast<double>(last)}); }
Value Builder::y(int last) { return make({.op = Op::y}, {0, static_cast<double>(last)}); }

Value Builder::uniform(const Uniform& uniform, Interval bounds) {
  const int index = find_or_add(function_.uniforms, uniform);
  return make({.op = Op::uniform, .type = uniform.type, .immediate = index}, bounds);
}

Value Builder::extent(int axis, int value) {
  // Negative components keep extents apart from other uniforms, whose bounds differ.
  return uniform({.component = -1 - axis, .bits = static_cast<std::uint32_t>(value)}, {1, 1 << 24});
}

Value Builder::table(const std::shared_ptr<const Table>& table, Value index) {
  const int which = find_or_add(function_.tables, table);
  return make(
      {.op = Op::table, .type = table->type, .immediate = which, .args = {index.id, none, none}},
      table->bounds);
}

Value Builder::texture(const std::shared_ptr<const Table>& texels, int channel, Value u, Value v) {
  return make({.op = Op::texture,
               .type = Type::f32,
               .channel = static_cast<std::uint8_t>(channel),
               .immediate = find_or_add(function_.tables, texels),
               .args = {u.id, v.id, none}});
}

Value Builder::load(const Channel& channel, Value x, Value y, Border border) {
  const auto index = static_cast<std::uint8_t>(channel.index);
  ensure(index == channel.index, "a stage has too many channels");
  Interval bounds = channel.bounds;
  if (border == Border::zero) bounds = {std::min(bounds.low, 0.0), std::max(bounds.high, 0.0)};
  return make({Op::load, channel.type, border, index, channel.image, {x.id, y.id, none}}, bounds);
}

Value Builder::sample(const Channel& channel, Value u, Value v, Border border) {
  const auto index = static_cast<std::uint8_t>(channel.index);
  // Blending rounds, so the channel's own bounds may be overstepped.
  return make({Op::sample, channel.type, border, index, channel.image, {u.id, v.id, none}});
}

Value Builder::apply(Op op, Value a, Value b, Value c) {
  return make({.op = op, .type = result_type(op, a, b), .args = {a.id, b.id, c.id}});
}

Value Builder::make(Node node, Interval bounds) {
  bounds = intersection(bounds, Interval::of(node.type));
  if (is_loop_part(node.op)) return append(node, bounds);
  if (const Id known = slot_for(node); known != none) return {this, known};

  if (node.op == Op::constant) {
    const double number = number_of(node.type, node.immediate);
    bounds = std::isnan(number) ? Interval{} : Interval{number, number};
  } else if (info_of(node.op).pure) {
    if (const auto bits = folded(function_, node)) {
      return make({.op = Op::constant, .type = node.type, .immediate = static_cast<int>(*bits)});
    }
    if (const auto simpler = simplify(*this, node)) return *simpler;
    bounds = intersection(bounds, derive_bounds(function_, node));
  }
  // Bounds of [0, 0] leave a float's sign open.
  if (node.op != Op::constant && bounds.low == bounds.high &&
      (node.type != Type::f32 || bounds.low != 0)) {
    return constant(node.type, bounds.low);
  }
  const Value value = append(node, bounds);
  slot_for(node) = value.id;
  return value;
}

Value Builder::append(const Node& node, Interval bounds) {
  if (function_.nodes.size() * 2 >= slots_.size()) {
    slots_.assign(slots_.size() * 4, none);
    for (Id id = 0; id < function_.size(); ++id) {
      if (!is_loop_part(function_[id].op)) slot_for(function_[id]) = id;
    }
  }
  function_.nodes.push_back(node);
  function_.bounds.push_back(bounds);
  return {this, function_.size() - 1};
}

Id& Builder::slot_for(const Node& node) {
  for (std::size_t probe = hash_of(node);; ++probe) {
    Id& slot = slots_[probe & (slots_.size() - 1)];
    if (slot == none || function_[slot] == node) return slot;
  }
}

OpenLoop Builder::begin_loop(std::span<const Value> initial, int most_iterations) {
  return open({.op = Op::loop, .immediate = most_iterations}, initial);
}

OpenLoop Builder::open(const Node& start, std::span<const Value> initial) {
  const Interval iterations =
      start.immediate == 0 ? Interval::of(Type::i32) : Interval{0, start.immediate - 1.0};
  OpenLoop loop{make(start, iterations), {}};
  for (const Value value : initial) {
    loop.carried.push_back(make(
        {.op = Op::carried, .type = value.type(), .args = {value.id, loop.iteration.id, none}}));
  }
  return loop;
}

Values Builder::end_loop(const OpenLoop& loop, std::span<const Value> next, Value again) {
  ensure(next.size() == loop.carried.size(), "a loop carries too few or too many values");
  Values carries;
  for (std::size_t index = 0; index < next.size(); ++index) {
    const Value value = next[index];
    carries.push_back(make(
        {.op = Op::carry, .type = value.type(), .args = {loop.carried[index].id, value.id, none}},
        value.bounds()));
  }
  make({.op = Op::end_loop, .args = {loop.iteration.id, again.id, none}});
  return carries;
}

Values Builder::repeat(int count, bool unroll, Values state, const Step& step) {
  if (unroll || count <= 1) {
    for (int iteration = 0; iteration < count; ++iteration) state = step(integer(iteration), state);
    return state;
  }
  const OpenLoop loop = begin_loop(state, count);
  const Values next = step(loop.iteration, loop.carried);
  return end_loop(loop, next, boolean(true));
}

Values Builder::repeat_until(Value last, const Values& state, const Step& step) {
  ensure(last.op() == Op::uniform, "a loop's count is not a uniform");
  const int most = static_cast<int>(last.bounds().high) + 1;
  const OpenLoop loop =
      open({.op = Op::loop, .immediate = most, .args = {last.id, none, none}}, state);
  const Values next = step(loop.iteration, loop.carried);
  return end_loop(loop, next, loop.iteration < last);
}

Function Builder::finish(std::span<const Value> results) const {
  std::vector<Id> roots;
  for (const Value value : results) {
    ensure(value.builder == this, "a result belongs to another builder");
    roots.push_back(value.id);
  }
  return slice(function_, roots);
}

}  // namespace gaso::ir

#include "lower/coordinates.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "ir/ops.hpp"

namespace gaso::lower {
namespace {

using ir::Op;
using Kind = Coordinate::Kind;

// Larger numbers could have wrapped in the code, or overflow here.
constexpr std::int64_t largest_term = 1 << 28;
constexpr double widest_useful_bound = 1 << 17;  // A wider one spans any usual image.
constexpr int deepest_search = 8;

Coordinate offset_only(Reach offset) { return {.kind = Kind::affine, .offset = offset}; }
bool is_offset_only(const Coordinate& c) { return c.kind == Kind::affine && c.scale == 0; }
bool is_linear(const Coordinate& c) { return c.kind == Kind::affine && c.divisor == 1; }

Coordinate times(Coordinate c, std::int64_t factor) {
  if (!is_linear(c)) return {};
  c.scale *= factor;
  for (Coordinate::Term& term : c.terms) {
    term.factor = {term.factor.low * factor, term.factor.high * factor};
    if (factor < 0) std::swap(term.factor.low, term.factor.high);
  }
  c.offset = ir::hull(Reach{c.offset.low * factor, c.offset.low * factor},
                      {c.offset.high * factor, c.offset.high * factor});
  return c;
}

Coordinate plus(Coordinate a, Coordinate b) {
  if (is_offset_only(a)) std::swap(a, b);
  if (a.kind == Kind::unknown || !(is_offset_only(b) || (is_linear(a) && is_linear(b)))) return {};
  a.scale += b.scale;
  a.offset = {a.offset.low + b.offset.low, a.offset.high + b.offset.high};
  a.terms.insert(a.terms.end(), b.terms.begin(), b.terms.end());
  a.scattered = a.scattered || b.scattered;
  a.compiled_in = a.compiled_in && b.compiled_in;
  return a;
}

Coordinate divided(Coordinate c, std::int64_t divisor) {
  if (!is_linear(c) || (c.scale == 0 && c.varies())) return {};
  if (c.scale == 0) {
    c.offset = {floor_div(c.offset.low, divisor), floor_div(c.offset.high, divisor)};
    return c;
  }
  c.divisor = divisor;
  c.bias = std::exchange(c.offset, {});
  for (Coordinate::Term& term : c.terms) term.is_in_bias = true;
  return c;
}

// The bias and the offset in one frame.
std::array<Reach, 2> shifts_of(const Coordinate& c, graph::Slots slots) {
  std::array shifts{c.bias, c.offset};
  if (slots.values.empty()) return shifts;
  for (const auto& [slot, example, factor, is_in_bias] : c.terms) {
    const std::int64_t change = static_cast<std::int64_t>(slots.values[slot]) - example;
    Reach& shift = shifts[is_in_bias ? 0 : 1];
    shift = {shift.low + factor.low * change, shift.high + factor.high * change};
  }
  return shifts;
}

class Matcher {
 public:
  Matcher(const ir::Function& function, int axis) : function_(function), axis_(axis) {}

  Coordinate of(ir::Id id, int depth = 0) const {
    Coordinate found = depth < deepest_search ? by_structure(id, depth + 1) : Coordinate{};
    const std::int64_t largest =
        std::max({std::abs(found.scale), -found.offset.low, found.offset.high, found.divisor});
    if (found.kind != Kind::unknown && largest <= largest_term) return found;
    Coordinate loose = by_bounds(id);
    loose.scattered = true;
    return loose;
  }

 private:
  Coordinate by_bounds(ir::Id id) const {
    const ir::Interval bounds = function_.bounds[id];
    if (!bounds.within(-widest_useful_bound, widest_useful_bound)) return {};
    Coordinate c = offset_only(
        {static_cast<std::int64_t>(bounds.low), static_cast<std::int64_t>(bounds.high)});
    c.compiled_in = false;
    return c;
  }

  bool is_entry_for_iteration(ir::Id id) const {
    return function_[id].op == Op::table && function_[function_[id].args[0]].op == Op::loop;
  }

  Coordinate by_structure(ir::Id id, int depth) const {
    const ir::Node& node = function_[id];
    const auto operand = [&](int index) { return of(node.args[index], depth); };
    switch (node.op) {
      case Op::constant:
        return offset_only({node.immediate, node.immediate});
      case Op::x:
      case Op::y:
        if ((node.op == Op::y) != (axis_ == 1)) return {};
        return {.kind = Kind::affine, .scale = 1};
      case Op::loop: {
        if (node.args[0] == ir::none) return by_bounds(id);
        Coordinate iteration = operand(0);
        iteration.offset.low = 0;
        for (Coordinate::Term& term : iteration.terms) term.factor.low = 0;
        return iteration;
      }
      case Op::uniform:
        if (!function_.uniforms[node.immediate].variable.empty()) return by_bounds(id);
        return of_uniform(function_.uniforms[node.immediate]);
      case Op::add:
        return plus(operand(0), operand(1));
      case Op::sub:
        return plus(operand(0), times(operand(1), -1));
      case Op::mul:
        if (function_[node.args[1]].op != Op::constant) return {};
        return times(operand(0), function_[node.args[1]].immediate);
      case Op::floor_div:
        return divided(operand(0), function_[node.args[1]].immediate);
      case Op::min:  // Its limit gives bounds to a table's entry that is the same for all pixels.
        return is_entry_for_iteration(node.args[0]) && function_[node.args[1]].op == Op::constant
                   ? by_bounds(id)
                   : Coordinate{};
      case Op::table: {
        Coordinate index = operand(0);
        if (index.fixed()) index = divided(index, 1);
        if (!index.regular() || !index.compiled_in || index.scale <= 0 || !index.bias.single() ||
            index.offset.low != 0 || index.offset.high != 0) {
          return {};
        }
        index.kind = Kind::table;
        index.table = function_.tables[node.immediate].get();
        return index;
      }
      default:
        return {};
    }
  }

  static Coordinate of_uniform(const ir::Uniform& uniform) {
    const auto value = static_cast<std::int32_t>(uniform.bits);
    Coordinate c = offset_only({value, value});
    c.compiled_in = false;
    if (uniform.slot >= 0) c.terms.push_back({uniform.slot, value, {1, 1}});
    return c;
  }

  const ir::Function& function_;
  int axis_;
};

}  // namespace

Reach Coordinate::reach(Span span, graph::Slots slots) const {
  ensure(kind != Kind::unknown && !span.empty(), "the reach of an unknown coordinate");
  const auto [before, after] = shifts_of(*this, slots);
  const auto [least, most] = std::minmax({scale * span.begin, scale * (span.end - 1)});
  Reach base{floor_div(least + before.low, divisor), floor_div(most + before.high, divisor)};
  if (kind == Kind::table && table->slot >= 0 && !slots.values.empty()) {
    const tasks::WeightTable made = slots.table_at(table->slot);
    base = {made.window(static_cast<int>(base.low)), made.window(static_cast<int>(base.high))};
  } else if (kind == Kind::table) {
    const auto entry = [&](int p) {
      return static_cast<std::int32_t>(table->bits.at(floor_div(scale * p + before.low, divisor)));
    };
    base = {entry(span.begin), entry(span.begin)};
    for (int p = span.begin; p < span.end; ++p) base = hull(base, {entry(p), entry(p)});
  }
  return {base.low + after.low, base.high + after.high};
}

Span Coordinate::inside(Span span, std::int64_t extent, graph::Slots slots) const {
  if (kind == Kind::table) {
    const auto stays = [&](Span part) {
      return reach(part, slots).inside(static_cast<int>(extent));
    };
    while (!span.empty() && !stays({span.begin, span.begin + 1})) ++span.begin;
    while (!span.empty() && !stays({span.end - 1, span.end})) --span.end;
    return !span.empty() && stays(span) ? span : Span{};
  }
  const auto [before, after] = shifts_of(*this, slots);
  // The bounds on scale·p.
  std::int64_t least = -after.low * divisor - before.low;
  std::int64_t most = (extent - after.high) * divisor - 1 - before.high;
  if (scale == 0) return least <= 0 && most >= 0 ? span : Span{};
  if (scale < 0) least = -std::exchange(most, -least);
  const std::int64_t begin = std::max<std::int64_t>(span.begin, ceil_div(least, std::abs(scale)));
  const std::int64_t end = std::min<std::int64_t>(span.end, floor_div(most, std::abs(scale)) + 1);
  return begin < end ? Span{static_cast<int>(begin), static_cast<int>(end)} : Span{};
}

Coordinate coordinate_of(const ir::Function& function, ir::Id id, int axis) {
  return Matcher(function, axis).of(id);
}

Coordinate merged(const Coordinate& a, const Coordinate& b) {
  if (a.kind != b.kind || a.scale != b.scale || a.divisor != b.divisor || a.table != b.table ||
      a.terms != b.terms) {
    return {};
  }
  if (a.kind == Kind::table && a.bias.low != b.bias.low) return {};
  Coordinate both = a;
  both.bias = hull(a.bias, b.bias);
  both.offset = hull(a.offset, b.offset);
  both.scattered = a.scattered || b.scattered;
  both.compiled_in = a.compiled_in && b.compiled_in;
  return both;
}

int common_factor(const ir::Table& table) {
  if (table.slot >= 0) return table.multiple;
  std::uint32_t bits = 4;
  for (const std::uint32_t entry : table.bits) bits |= entry;
  return 1 << std::countr_zero(bits);
}

}  // namespace gaso::lower

// Turns each bilinear sample into loads. A coordinate that is a ratio of whole numbers, but for
// the rounding of floats, is taken to be exactly that: it needs one load where it falls on a pixel,
// and else two with a weight that is constant or follows a short cycle. Each axis is decided alone.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/linear_form.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

constexpr int largest_denominator = 64;
// Whole terms stay below this, so that their sum cannot wrap.
constexpr double largest_term = 0x1p28;

// (Σ factor · atom + constant + fraction) / denominator, all whole but the fraction, from 0 to 1.
struct Ratio {
  std::vector<Term> terms;
  int constant = 0;
  double fraction = 0;
  int denominator = 1;

  bool is_whole() const { return denominator == 1 && fraction == 0; }
};

// The pixels that a coordinate reads along one axis: `first`, and the next if it has a weight.
struct Taps {
  Value first;
  std::optional<Value> weight;
  bool inside = false;
};

bool rounds(const ir::Node& node) {
  return node.op == Op::floor || node.op == Op::to_int || node.op == Op::round_even;
}

// Finds the ratios that forms stand for.
class Snapper {
 public:
  Snapper(const ir::Function& function, const Geometry& geometry)
      : function_(function), geometry_(geometry), forms_(linear_forms(function)) {}

  const LinearForm& form(Id id) const { return forms_[id]; }

  ir::Interval range_of(const std::vector<Term>& terms, double constant) const {
    ir::Interval range{constant, constant};
    for (const auto [atom, factor] : terms) {
      const ir::Interval bounds = bounds_of(atom);
      range.low += factor * (factor > 0 ? bounds.low : bounds.high);
      range.high += factor * (factor > 0 ? bounds.high : bounds.low);
    }
    return range;
  }

  // Only values up to about `span` matter, since a read beyond them gives the edge either way.
  std::optional<Ratio> ratio_of(const LinearForm& form, double span) const {
    const auto is_whole = [&](Id atom) {
      const ir::Node& node = function_[atom];
      return node.type == ir::Type::i32 || rounds(node) || node.op == Op::unsigned_to_float;
    };
    if (!std::ranges::all_of(form.terms, is_whole, &Term::atom)) return std::nullopt;
    for (int denominator = 1; denominator <= largest_denominator; ++denominator) {
      if (auto ratio = with_denominator(form, span, denominator)) return ratio;
    }
    return std::nullopt;
  }

  bool is_pixel(Id atom) const {
    return function_[atom].op == Op::x || function_[atom].op == Op::y;
  }

 private:
  ir::Interval bounds_of(Id atom) const {
    if (!is_pixel(atom)) return function_.bounds[atom];
    return {0, geometry_.output[function_[atom].op == Op::x ? 0 : 1] - 1.0};
  }

  std::optional<Ratio> with_denominator(const LinearForm& form, double span,
                                        int denominator) const {
    Ratio ratio{.denominator = denominator};
    double slack = tolerance_for(span) * denominator;
    for (const auto [atom, factor] : form.terms) {
      const double whole = std::round(factor * denominator);
      const ir::Interval bounds = bounds_of(atom);
      double reach = std::max({-bounds.low, bounds.high, 1.0});
      if (std::abs(whole) * (is_pixel(atom) ? reach : 1) > largest_term) return std::nullopt;
      if (whole != 0) ratio.terms.push_back({atom, whole});
      if (whole != 0 && !is_pixel(atom)) reach = std::min(reach, span / std::abs(factor) + 1);
      slack -= std::abs(factor * denominator - whole) * reach;
    }
    const double constant = form.constant * denominator;
    if (!(slack >= 0) || std::abs(constant) > largest_term) return std::nullopt;

    const bool on_a_step = std::abs(constant - std::round(constant)) <= slack;
    ratio.constant = static_cast<int>(on_a_step ? std::round(constant) : std::floor(constant));
    ratio.fraction = on_a_step ? 0 : constant - ratio.constant;
    return ratio;
  }

  const ir::Function& function_;
  const Geometry& geometry_;
  std::vector<LinearForm> forms_;
};

// Rewrites a function with some of its values given by ratios.
class Rewriter {
 public:
  Rewriter(const ir::Function& function, const Geometry& geometry)
      : function_(function), geometry_(geometry), snapper_(function, geometry) {}

  // Makes `floor(uv * size)` and its like whole-number arithmetic. The operand is replaced too, so
  // that a fraction taken from it agrees.
  ir::Function snap_roundings() {
    std::map<Id, Ratio> operands;
    for (const ir::Node& node : function_.nodes) {
      if (!rounds(node) || ir::must_keep_bits(node)) continue;
      if (auto ratio = ratio_of_pixel(node.args[0])) operands[node.args[0]] = std::move(*ratio);
    }
    return rewrite([&](Id id, const ir::Node&) -> std::optional<Value> {
      if (const auto found = operands.find(id); found != operands.end()) {
        return value_of(found->second);
      }
      const auto found = operands.find(function_[id].args[0]);
      if (!rounds(function_[id]) || found == operands.end()) return std::nullopt;
      return rounded(function_[id].op, found->second);
    });
  }

  ir::Function resolve(const std::function<bool(int image)>& leaves) {
    return rewrite([&](Id id, const ir::Node& node) -> std::optional<Value> {
      if (node.op != Op::sample || (leaves && leaves(node.immediate))) return std::nullopt;
      return blend(id, node);
    });
  }

 private:
  // As ir::replay, but remembers the copy of every operand, since atoms lie further back.
  ir::Function rewrite(const ir::Rule& rule) {
    copies_.resize(function_.nodes.size());
    return builder_.finish(ir::replay(function_, builder_, [&](Id id, const ir::Node& node) {
      for (int i = 0; i < operand_count(node.op); ++i)
        copies_[function_[id].args[i]] = node.args[i];
      return rule(id, node);
    }));
  }

  Value copy_of(Id id) { return {&builder_, copies_[id]}; }

  std::optional<Ratio> ratio_of_pixel(Id id) const {
    const LinearForm& form = snapper_.form(id);
    const auto is_pixel = [&](Id atom) { return snapper_.is_pixel(atom); };
    // In `p - fract(p)` the pixel cancels, and leaves the texel that an earlier floor has become.
    const bool is_texel = form.terms.size() == 1 && form.terms[0].factor == 1 &&
                          function_[form.terms[0].atom].op == Op::floor_div &&
                          form.constant - std::floor(form.constant) == 0.5;
    if ((!is_texel && std::ranges::count_if(form.terms, is_pixel, &Term::atom) != 1) ||
        std::ranges::count(form.terms, id, &Term::atom) != 0) {
      return std::nullopt;
    }
    const ir::Interval range = snapper_.range_of(form.terms, form.constant);
    const double span = std::max(-range.low, range.high);
    return span <= 0x1p24 ? snapper_.ratio_of(form, span) : std::nullopt;
  }

  Value sum_of(const std::vector<Term>& terms, int constant) {
    Value sum = builder_.integer(constant);
    for (const auto [atom, factor] : terms) {
      Value value = to_int(copy_of(atom));
      const double most = std::floor(largest_term / std::abs(factor));
      if (!snapper_.is_pixel(atom)) value = clamp(value, -most, most);
      sum = sum + value * factor;
    }
    return sum;
  }

  Value value_of(const Ratio& ratio) {
    const Value numerator = to_float(sum_of(ratio.terms, ratio.constant)) + ratio.fraction;
    return divide_by_constant(numerator, ratio.denominator);
  }

  std::optional<Value> rounded(Op op, const Ratio& ratio) {
    const bool is_floor =
        op == Op::floor || ratio.is_whole() ||
        (op == Op::to_int && snapper_.range_of(ratio.terms, ratio.constant).low >= 0);
    if (!is_floor) return std::nullopt;
    const Value whole = taps_of(ratio).first;
    return op == Op::to_int ? whole : to_float(whole);
  }

  Taps taps_of(const Ratio& ratio) {
    const int denominator = ratio.denominator;
    std::vector<Term> whole;
    std::vector<Term> divided;
    for (const auto [atom, factor] : ratio.terms) {
      const bool divides = std::fmod(factor, denominator) == 0;
      (divides ? whole : divided).push_back({atom, divides ? factor / denominator : factor});
    }
    const Value numerator = sum_of(divided, ratio.constant);
    Taps taps{floor_div(numerator, denominator) + sum_of(whole, 0)};
    if (!ratio.is_whole()) {
      const Value phase = to_float(floor_mod(numerator, denominator));
      taps.weight = divide_by_constant(phase + ratio.fraction, denominator);
    }
    return taps;
  }

  // What `atom` can be replaced by in `position` without changing a clamped read: shaders often
  // clamp their own coordinates, or truncate where only negative ones differ from rounding down.
  std::optional<LinearForm> unclamped(const LinearForm& position, int extent) const {
    if (position.terms.size() != 1) return std::nullopt;
    const auto [atom, factor] = position.terms[0];
    const ir::Node& node = function_[atom];
    const auto with = [&](Id id) {
      return snapper_.form(id) * factor + LinearForm{{}, position.constant};
    };
    const double tolerance = tolerance_for(extent);
    if (node.op == Op::to_int && factor == 1 && position.constant <= tolerance) {
      auto ratio = ratio_of_pixel(node.args[0]);
      if (!ratio || ratio->denominator != 1) return std::nullopt;
      return LinearForm{ratio->terms, ratio->constant + position.constant};
    }
    if (node.op != Op::min && node.op != Op::max) return std::nullopt;
    const bool from_below = (node.op == Op::max) == (factor > 0);
    for (int side = 0; side < 2; ++side) {
      const LinearForm limit = with(node.args[side]);
      const double inwards = from_below ? limit.constant : extent - 1 - limit.constant;
      if (limit.is_constant() && inwards <= tolerance) return with(node.args[1 - side]);
    }
    return std::nullopt;
  }

  // Shaders gather at the very centre of a texel, where the least error in `uv * size` would pick
  // other texels. A GPU's sampler rounds that error away.
  std::optional<LinearForm> with_exact_corner(const LinearForm& position, int extent) const {
    for (const auto [atom, factor] : position.terms) {
      const ir::Node& node = function_[atom];
      if (node.op != Op::floor || node.immediate != gather_corner) continue;
      const std::optional<Ratio> ratio = snapper_.ratio_of(snapper_.form(node.args[0]), extent);
      if (!ratio || ratio->denominator != 1) continue;
      const LinearForm exact{ratio->terms, 1.0 * ratio->constant};
      return position + LinearForm{{{atom, -factor}}} + exact * factor;
    }
    return std::nullopt;
  }

  Taps taps_along(int axis, Id sample) {
    const ir::Node& node = function_[sample];
    const int extent = geometry_.input(node.immediate)[axis];
    LinearForm position = snapper_.form(node.args[axis]) * extent + LinearForm{{}, -0.5};
    const std::optional<LinearForm> gathered = with_exact_corner(position, extent);
    std::optional<Ratio> ratio = snapper_.ratio_of(gathered.value_or(position), extent);
    while (node.border == ir::Border::clamp && !gathered) {
      // The whole factor is put back, since 1 / extent · extent may be a hair off.
      if (ratio && ratio->is_whole()) position = {ratio->terms, 1.0 * ratio->constant};
      const auto inner = unclamped(position, extent);
      if (!inner) break;
      position = *inner;
      auto simpler = snapper_.ratio_of(position, extent);
      if (ratio && !simpler) break;
      ratio = std::move(simpler);
    }
    if (!ratio) return computed_taps(copy_of(node.args[axis]), builder_.extent(axis, extent));

    Taps taps = taps_of(*ratio);
    taps.inside =
        ratio->is_whole() && snapper_.range_of(ratio->terms, ratio->constant).within(0, extent - 1);
    return taps;
  }

  static Taps computed_taps(Value coordinate, Value extent) {
    // The limits also turn NaN into a number.
    const Value position = clamp(fma(coordinate, to_float(extent), -0.5), -0x1p24, 0x1p24);
    return {to_int(floor(position)), position - floor(position)};
  }

  Value blend(Id id, const ir::Node& node) {
    const Taps across = taps_along(0, id);
    const Taps down = taps_along(1, id);
    const ir::Channel channel{node.immediate, node.channel, node.type, function_.bounds[id]};
    const ir::Border border = across.inside && down.inside ? ir::Border::inside : node.border;
    const auto mix = [](const Taps& taps, const auto& read) {
      const Value first = read(taps.first);
      if (!taps.weight || taps.weight->constant() == 0.0) return first;
      return fma(*taps.weight, read(taps.first + 1) - first, first);
    };
    return mix(down, [&](Value y) {
      return mix(across, [&](Value x) { return builder_.load(channel, x, y, border); });
    });
  }

  const ir::Function& function_;
  const Geometry& geometry_;
  Snapper snapper_;
  ir::Builder builder_;
  std::vector<Id> copies_;
};

}  // namespace

ir::Function resolve_samples(ir::Function function, const Geometry& geometry,
                             const std::function<bool(int image)>& leaves) {
  if (std::ranges::count(function.nodes, Op::sample, &ir::Node::op) == 0) return function;
  // The second time finds what is made from the first, as in `ivec2(floor(p) + 0.5)`.
  for (int time = 0; time < 2; ++time) function = Rewriter(function, geometry).snap_roundings();
  return Rewriter(function, geometry).resolve(leaves);
}

}  // namespace gaso::opt

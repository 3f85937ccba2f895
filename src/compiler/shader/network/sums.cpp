#include "shader/network/sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/interpreter.hpp"
#include "ir/ops.hpp"

namespace gaso::shader {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

// A shorter sum at one pixel is part of a feature or an activation.
constexpr int fewest_terms = 8;
constexpr double largest_whole_half = 2048;
constexpr double largest_whole_sum = 0x1p23;

// A node as `weight * operand`, summed.
struct Addends {
  void add(Id operand, double weight) { list[count++] = {operand, weight}; }

  std::array<std::pair<Id, double>, 2> list;
  int count = 0;
};

}  // namespace

// What one node is, at every pixel of the network. A short sum is both `value` and `terms`.
struct SumFinder::Meaning {
  bool is_known() const { return !bits.empty(); }
  bool is_constant() const { return bits.size() == 1; }
  bool is_shifted() const { return offset != std::array{0, 0}; }

  // If it does not depend on any image: its bits at each place along `axis`, or at all of them.
  std::vector<std::uint32_t> bits;
  int axis = 0;
  // If it is an expression at one neighbour.
  Id value = ir::none;
  std::array<int, 2> offset{};
  ir::Border border = ir::Border::inside;
  std::uint32_t at_zero = 0;  // Where all its signals are 0.
  bool has_sum = false;
  // If it is a sum of such expressions, how many.
  int terms = 0;
};

class SumFinder::StageReader {
 public:
  StageReader(SumFinder& finder, const ir::Function& body, std::array<Phase, 2> phases)
      : finder_(finder),
        body_(body),
        phases_(phases),
        uses_(ir::use_counts(body)),
        meanings_(body.nodes.size()) {}

  std::vector<Id> results() {
    for (Id id = 0; id < body_.size(); ++id) meanings_[id] = meaning_of(id);
    std::vector<Id> values;
    for (const Id id : body_.results) {
      const Meaning& meaning = as_value(id);
      values.push_back(meaning.is_shifted() ? ir::none : meaning.value);
    }
    return values;
  }

 private:
  int pixels(int axis) const { return finder_.pixels_[axis]; }

  static Meaning known(std::vector<std::uint32_t> bits, int axis = 0) {
    if (std::ranges::count(bits, bits[0]) < std::ssize(bits)) return {std::move(bits), axis};
    return {.bits = {bits[0]}, .at_zero = bits[0]};
  }

  Meaning meaning_of(Id id) {
    const ir::Node& node = body_[id];
    if (node.op == Op::constant) return known({static_cast<std::uint32_t>(node.immediate)});
    if (node.op == Op::uniform) {
      const ir::Uniform& uniform = body_.uniforms[node.immediate];
      return uniform.is_literal() ? known({uniform.bits}) : Meaning{};
    }
    if (node.op == Op::x || node.op == Op::y) {
      const int axis = node.op == Op::x ? 0 : 1;
      std::vector<std::uint32_t> places(pixels(axis));
      for (int i = 0; std::uint32_t& place : places)
        place = i++ * phases_[axis].period + phases_[axis].index;
      return known(std::move(places), axis);
    }
    if (node.op == Op::load) return of_load(node);
    if (node.op != Op::table && (!ir::info_of(node.op).pure || ir::is_loop_part(node.op)))
      return {};
    const auto operands = std::span(node.args).first(operand_count(node.op));
    if (const Meaning& first = meanings_[operands[0]];
        node.op == Op::select && first.is_constant()) {
      const Id chosen = operands[first.bits[0] != 0 ? 1 : 2];
      Meaning meaning = meanings_[chosen].is_known() ? meanings_[chosen] : as_value(chosen);
      meaning.terms = 0;
      return meaning;
    }
    if (std::ranges::all_of(operands, [&](Id one) { return meanings_[one].is_known(); }))
      return of_places(node, operands);
    if (node.op == Op::table) return {};
    const int terms = count_terms(node);
    Meaning meaning = terms >= fewest_terms ? Meaning{} : of_values(node, operands, terms > 0);
    meaning.terms = terms;
    return meaning;
  }

  Meaning of_places(const ir::Node& node, std::span<const Id> operands) {
    std::size_t length = 1;
    int axis = 0;
    for (const Id id : operands) {
      if (meanings_[id].is_constant()) continue;
      if (length > 1 && axis != meanings_[id].axis) return {};
      length = meanings_[id].bits.size();
      axis = meanings_[id].axis;
    }
    std::vector<std::uint32_t> bits(length);
    for (std::size_t i = 0; i < length; ++i) {
      std::array<std::uint32_t, 3> given{};
      std::ranges::transform(operands, given.begin(), [&](Id id) {
        return meanings_[id].bits[meanings_[id].is_constant() ? 0 : i];
      });
      bits[i] = node.op == Op::table
                    ? body_.tables[node.immediate]->bits.at(given[0])
                    : ir::compute(node, body_[operands[0]].type, given[0], given[1], given[2]);
    }
    return known(std::move(bits), axis);
  }

  Meaning of_load(const ir::Node& load) {
    const Size size = finder_.graph_[load.immediate].size;
    Signal signal{load.immediate, {}, load.channel};
    Meaning meaning;
    for (int axis = 0; axis < 2; ++axis) {
      const Meaning& place = meanings_[load.args[axis]];
      if (!place.is_known() || (!place.is_constant() && place.axis != axis)) return {};
      const int length = size[axis];
      const auto [entry, is_new] =
          neighbours_.try_emplace({load.args[axis], axis, load.border, length});
      if (is_new) entry->second = neighbour_at(place.bits, pixels(axis), load.border, length);
      const std::optional<Neighbour>& neighbour = entry->second;
      if (!neighbour || !join(meaning.border, neighbour->border)) return {};
      signal.phases[axis] = neighbour->phase;
      meaning.offset[axis] = neighbour->offset;
    }
    if (signal.stage < finder_.first_own_stage_) {
      if (load.type == ir::Type::f32) meaning.value = finder_.value_of(signal).id;
      return meaning;
    }
    if (meaning.is_shifted()) return {};
    meaning.value = finder_.channels_of(signal.stage, signal.phases)[signal.channel];
    meaning.has_sum = true;  // It may have, so it is never a feature.
    return meaning;
  }

  static bool join(ir::Border& border, ir::Border other) {
    if (border == ir::Border::inside) border = other;
    return other == ir::Border::inside || other == border;
  }

  Addends addends_of(const ir::Node& node) const {
    Addends addends;
    const auto [a, b, c] = node.args;
    const auto number = [&](Id id) { return ir::number_of(node.type, meanings_[id].bits[0]); };
    if (node.op == Op::add || node.op == Op::sub) {
      addends.add(a, 1);
      addends.add(b, node.op == Op::add ? 1 : -1);
    } else if (node.op == Op::mul || node.op == Op::fma) {
      if (!meanings_[a].is_constant() && !meanings_[b].is_constant()) return {};
      meanings_[b].is_constant() ? addends.add(a, number(b)) : addends.add(b, number(a));
      if (node.op == Op::fma) addends.add(c, 1);
    }
    return addends;
  }

  // Whether a sum takes the node's own addends. A short one at one pixel that has a weight is a
  // feature instead, and a long one that has a weight or other uses is a layer's whole sum.
  bool is_spread(Id id, double weight) const {
    const Meaning& meaning = meanings_[id];
    if (meaning.terms >= fewest_terms) return uses_[id] == 1 && std::abs(weight) == 1;
    return meaning.terms > 0 && (weight == 1 || meaning.value == ir::none);
  }

  int count_terms(const ir::Node& node) {
    const Addends addends = addends_of(node);
    int terms = 0;
    for (const auto& [id, weight] : std::span(addends.list).first(addends.count)) {
      if (meanings_[id].is_constant()) continue;
      if (is_spread(id, weight)) {
        terms += meanings_[id].terms;
      } else if (const Meaning& term = as_value(id); term.value == ir::none || term.has_sum) {
        return 0;
      } else {
        ++terms;
      }
    }
    // Operands may be shared, so that a few nodes stand for very many terms.
    return terms <= body_.size() ? terms : 0;
  }

  Meaning of_values(const ir::Node& node, std::span<const Id> operands, bool is_short_sum) {
    ir::Builder& builder = finder_.builder_;
    Meaning meaning;
    ir::Node copy = node;
    std::array<std::uint32_t, 3> at_zero{};
    bool is_placed = false;
    for (int index = 0; const Id id : operands) {
      if (is_short_sum && meanings_[id].value == ir::none && !meanings_[id].is_constant())
        return {};
      const Meaning& operand = as_value(id);
      if (operand.value == ir::none) return {};
      at_zero[index] = operand.at_zero;
      copy.args[index++] = operand.value;
      if (operand.is_constant()) continue;
      if (std::exchange(is_placed, true) && operand.offset != meaning.offset) return {};
      if (!join(meaning.border, operand.border)) return {};
      meaning.offset = operand.offset;
      meaning.has_sum = meaning.has_sum || operand.has_sum;
    }
    const Value first{&builder, copy.args[0]};
    // A sum of integers is an f32 here already.
    if (first.type() != body_[operands[0]].type) {
      if (node.op != Op::to_float) return {};
      meaning.value = first.id;
      return meaning;
    }
    for (std::size_t index = 1; index < operands.size(); ++index) {
      if (Value{&builder, copy.args[index]}.type() != body_[operands[index]].type) return {};
    }
    meaning.at_zero = ir::compute(node, first.type(), at_zero[0], at_zero[1], at_zero[2]);
    const bool rounds_a_half = node.op == Op::half_to_float && first.op() == Op::float_to_half &&
                               finder_.is_half(first.arg(0));
    meaning.value = rounds_a_half ? first.arg(0).id : builder.make(copy).id;
    return meaning;
  }

  // Gives the node a `value` if it can have one. A sum then ends here.
  const Meaning& as_value(Id id) {
    Meaning& meaning = meanings_[id];
    if (meaning.value != ir::none) return meaning;
    if (meaning.is_constant()) {
      const auto bits = static_cast<std::int32_t>(meaning.bits[0]);
      meaning.value = finder_.builder_.make({.type = body_[id].type, .immediate = bits}).id;
    } else if (meaning.terms > 0) {
      std::optional<WeightedSum> sum = sum_at(id);
      meaning = {.value = sum ? finder_.value_of(std::move(*sum)).id : ir::none, .has_sum = true};
    }
    return meaning;
  }

  std::optional<WeightedSum> sum_at(Id root) {
    WeightedSum sum{.is_whole = body_[root].type == ir::Type::i32};
    double bias = 0;
    double largest = 0;
    std::vector<std::pair<Id, double>> open{{root, 1}};
    while (!open.empty()) {
      const auto [spread, factor] = open.back();
      open.pop_back();
      const Addends addends = addends_of(body_[spread]);
      for (const auto& [id, own] : std::span(addends.list).first(addends.count)) {
        const Meaning& meaning = meanings_[id];
        const double weight = factor * own;
        if (meaning.is_constant()) {
          bias += weight * ir::number_of(body_[id].type, meaning.bits[0]);
        } else if (is_spread(id, own)) {
          open.emplace_back(id, weight);
        } else if (meaning.value == ir::none || meaning.has_sum || !add_term(sum, id, weight)) {
          return std::nullopt;
        } else if (const ir::Interval bounds = body_.bounds[id]; sum.is_whole) {
          const double most = std::max({-bounds.low, bounds.high, 1.0});
          if (most > largest_whole_half || std::abs(weight) > largest_whole_half)
            return std::nullopt;
          largest += most * std::abs(weight);
        }
      }
    }
    if (sum.is_whole && largest + std::abs(bias) >= largest_whole_sum) return std::nullopt;
    sum.bias = static_cast<float>(bias);
    return sum;
  }

  bool add_term(WeightedSum& sum, Id id, double weight) {
    const Meaning& meaning = meanings_[id];
    const double at_zero = ir::number_of(body_[id].type, meaning.at_zero);
    // The layer's border gives 0 in place of the feature, and the shader's in place of its signals.
    if (!std::isfinite(at_zero) || (meaning.border == ir::Border::zero && at_zero != 0))
      return false;
    const Value feature = to_float(Value{&finder_.builder_, meaning.value});
    sum.terms.push_back({feature.id, meaning.offset, static_cast<float>(weight)});
    return join(sum.border, meaning.border);
  }

  SumFinder& finder_;
  const ir::Function& body_;
  std::array<Phase, 2> phases_;
  std::vector<int> uses_;
  std::vector<Meaning> meanings_;
  std::map<std::tuple<Id, int, ir::Border, int>, std::optional<Neighbour>> neighbours_;
};

std::map<Signal, Id> SumFinder::describe(const PassStages& pass) {
  first_own_stage_ = pass.first;
  stages_.clear();
  sums_.clear();
  std::map<Signal, Id> channels;
  for (int index = 0; index < pass.period.width * pass.period.height; ++index) {
    Signal signal{pass.texture,
                  {{{pass.period.width, index % pass.period.width},
                    {pass.period.height, index / pass.period.width}}}};
    for (const Id id : channels_of(pass.texture, signal.phases)) {
      if (id == ir::none) return {};
      Value value{&builder_, id};
      if (value.op() == Op::half_to_float && value.arg(0).op() == Op::float_to_half)
        value = value.arg(0).arg(0);
      channels[signal] = value.id;
      ++signal.channel;
    }
  }
  return channels;
}

const std::vector<Id>& SumFinder::channels_of(graph::StageId id, std::array<Phase, 2> phases) {
  const Signal key{id, phases};
  if (!stages_.contains(key)) {
    const graph::Stage& stage = graph_[id];
    stages_[key] = stage.as<graph::Stage::PerPixel>() != nullptr
                       ? StageReader(*this, stage.body, phases).results()
                       : std::vector(stage.channels.size(), ir::none);
  }
  return stages_[key];
}

Value SumFinder::value_of(const Signal& signal) {
  const auto [entry, is_new] = signal_ids_.try_emplace(signal);
  if (is_new) {
    entry->second = builder_.make({Op::uniform, ir::Type::f32, {}, 0, leaves_++}).id;
    signals_[entry->second] = signal;
  }
  return {&builder_, entry->second};
}

Value SumFinder::value_of(WeightedSum sum) {
  const Value value = builder_.make({Op::uniform, ir::Type::f32, {}, 0, leaves_++});
  sums_[value.id] = std::move(sum);
  return value;
}

bool SumFinder::is_half(Value value) const {
  const Signal* signal = signal_at(value.id);
  return value.op() == Op::half_to_float ||
         (signal != nullptr && graph_[signal->stage].holds_halves);
}

const Signal* SumFinder::signal_at(Id id) const {
  const auto found = signals_.find(id);
  return found == signals_.end() ? nullptr : &found->second;
}

const WeightedSum* SumFinder::sum_at(Id id) const {
  const auto found = sums_.find(id);
  return found == sums_.end() ? nullptr : &found->second;
}

}  // namespace gaso::shader

#include <algorithm>
#include <bit>
#include <map>

#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

constexpr std::size_t fewest_samples = 4;
constexpr std::size_t most_samples = 128;
constexpr int largest_ratio = 127;

// The weight of each load of a level. It is empty for a value that is no such sum.
using Weights = std::map<Id, double>;

class LevelSums {
 public:
  LevelSums(const ir::Function& function, const Geometry& geometry)
      : function_(function), geometry_(geometry), sums_(function.size()) {
    for (Id id = 0; id < function.size(); ++id) sums_[id] = weights_of(id);
  }

  const Weights& operator[](Id id) const { return sums_[id]; }

 private:
  std::optional<double> constant(Id id) const {
    if (function_[id].op != Op::constant) return {};
    return std::bit_cast<float>(function_[id].immediate);
  }

  Weights scaled(Id id, std::optional<double> factor) const {
    Weights weights = factor ? sums_[id] : Weights{};
    for (auto& [load, weight] : weights) weight *= *factor;
    return weights;
  }

  Weights plus(Weights weights, Id other, double sign) const {
    if (constant(other) == 0.0) return weights;
    if (weights.empty() || sums_[other].empty()) return {};
    for (const auto& [load, weight] : sums_[other]) weights[load] += sign * weight;
    return weights.size() <= most_samples ? weights : Weights{};
  }

  Weights weights_of(Id id) const {
    const ir::Node& node = function_[id];
    const auto [a, b, c] = node.args;
    if (node.type != ir::Type::f32) return {};
    switch (node.op) {
      case Op::load: {
        const std::optional<Levels> levels = geometry_.levels(node.immediate);
        return levels && levels->top == 255 ? Weights{{id, 1.0 / levels->top}} : Weights{};
      }
      case Op::add:
      case Op::sub:
        return plus(sums_[a], b, node.op == Op::add ? 1 : -1);
      case Op::negate:
        return scaled(a, -1);
      case Op::mul:
        return scaled(a, constant(b));
      case Op::div:
        return constant(b) ? scaled(a, 1 / *constant(b)) : Weights{};
      case Op::fma:
        return plus(scaled(a, constant(b)), c, 1);
      default:
        return {};
    }
  }

  const ir::Function& function_;
  const Geometry& geometry_;
  std::vector<Weights> sums_;
};

// The weight that all the others are whole multiples of.
std::optional<double> unit_of(const Weights& weights) {
  if (weights.size() < fewest_samples) return {};
  double unit = INFINITY;
  for (const auto& [load, weight] : weights)
    unit = weight == 0 ? unit : std::min(unit, std::abs(weight));
  const bool are_whole = std::ranges::all_of(weights, [&](const auto& term) {
    const double ratio = std::abs(term.second) / unit;
    return ratio <= largest_ratio && std::abs(ratio - std::round(ratio)) <= 0x1p-22 * ratio;
  });
  return are_whole && unit > 0x1p-60 && unit < 0x1p60 ? std::optional(unit) : std::nullopt;
}

}  // namespace

Value whole_sample(ir::Builder& builder, ir::Node level, const Levels& levels) {
  level.type = ir::Type::i32;
  level.immediate = levels.image;
  return builder.make(level, {0, 1.0 * levels.top});
}

ir::Function add_whole_samples(ir::Function function, const Geometry& geometry) {
  const auto reads_levels = [&](const ir::Node& node) {
    return node.op == Op::load && geometry.levels(node.immediate);
  };
  if (std::ranges::count_if(function.nodes, reads_levels) < std::ptrdiff_t{fewest_samples})
    return function;
  const LevelSums sums(function, geometry);
  std::vector<bool> ends_sum(function.size());
  for (const Id result : function.results) ends_sum[result] = true;
  for (Id id = 0; id < function.size(); ++id) {
    for (const Id arg : function[id].args) {
      if (arg != ir::none && sums[id].empty()) ends_sum[arg] = true;
    }
  }
  ir::Builder builder;
  std::map<Id, Value> samples;
  const auto rule = [&](Id id, const ir::Node& node) -> std::optional<Value> {
    if (reads_levels(node))
      samples[id] = whole_sample(builder, node, geometry.levels(node.immediate).value());
    const std::optional<double> unit = ends_sum[id] ? unit_of(sums[id]) : std::nullopt;
    if (!unit) return {};
    // Row by row, so that the pixels above and below share those sums.
    std::map<Id, Value> rows;
    for (const auto& [load, weight] : sums[id]) {
      Value& row = rows.try_emplace(function[load].args[1], builder.integer(0)).first->second;
      row = row + samples.at(load) * std::round(weight / *unit);
    }
    Value total = builder.integer(0);
    for (const auto& [row, sum] : rows) total = total + sum;
    const Value level = divide_by_constant(to_float(total), 1 / *unit);
    // Limits that the old bounds made idle are gone.
    const ir::Interval bounds = function.bounds[id];
    return bounds.finite() ? clamp(level, bounds.low, bounds.high) : level;
  };
  return builder.finish(ir::replay(function, builder, rule));
}

}  // namespace gaso::opt

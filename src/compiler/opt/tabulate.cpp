#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/arithmetic.hpp"
#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

constexpr int most_entries = 4096;
// Each takes a pass over the entries, so these bound the time that a stage can cost.
constexpr int most_operations = 1000;
constexpr int most_functions = 32;

// A value that follows from the small integer `source` alone.
struct Follower {
  Id source = ir::none;
  int operations = 0;  // With shared ones counted again.
  bool has_floats = false;
};

// A source's bounds may hold values that never occur, and whose index would lie beyond the table.
std::uint32_t entry_at(const ir::Table& table, std::size_t index) {
  return table.bits[std::min(index, table.bits.size() - 1)];
}

class Tabulator {
 public:
  Tabulator(const ir::Function& function, const Geometry& geometry, int least_operations)
      : function_(function),
        geometry_(geometry),
        least_operations_(least_operations),
        followers_(function.size()) {
    const std::vector<bool> from_loads = ir::following_from(function, {Op::load});
    for (Id id = 0; id < function.size(); ++id) {
      followers_[id] = through_operands(function[id]);
      if (followers_[id].source == ir::none && from_loads[id] && is_small(id))
        followers_[id] = {id};
    }
  }

  // The values that something other than a longer function of their source uses.
  std::vector<Id> candidates() const {
    std::vector<bool> is_last(function_.size());
    for (const Id result : function_.results) is_last[result] = true;
    for (Id id = 0; id < function_.size(); ++id) {
      for (const Id arg : function_[id].args) {
        if (arg != ir::none && followers_[arg].source != followers_[id].source) is_last[arg] = true;
      }
    }
    std::vector<Id> found;
    for (Id id = 0; id < function_.size() && std::ssize(found) < most_functions; ++id) {
      const Follower& follower = followers_[id];
      const ir::Type type = function_[id].type;
      const bool may_gain = (type == ir::Type::i32 && follower.has_floats) ||
                            (type != ir::Type::boolean && follower.operations >= least_operations_);
      if (is_last[id] && may_gain) found.push_back(id);
    }
    return found;
  }

  ir::Function rewrite(std::span<const Id> candidates) {
    ir::Builder builder;
    std::map<Id, Value> sources;
    const auto rule = [&](Id id, const ir::Node& node) -> std::optional<Value> {
      if (followers_[id].source == id) {
        const Value copy = ir::copy_node(function_, id, node, builder);
        const std::optional<Levels> levels = levels_at(id);
        sources[id] = levels ? whole_sample(builder, node, *levels) : copy;
        return copy;
      }
      if (!std::ranges::binary_search(candidates, id)) return {};
      return shortened(id, sources.at(followers_[id].source));
    };
    return builder.finish(ir::replay(function_, builder, rule));
  }

 private:
  std::optional<Levels> levels_at(Id id) const {
    return function_[id].op == Op::load ? geometry_.levels(function_[id].immediate) : std::nullopt;
  }

  ir::Interval range_of(Id source) const {
    const std::optional<Levels> levels = levels_at(source);
    return levels ? ir::Interval{0, 1.0 * levels->top} : function_.bounds[source];
  }

  bool is_small(Id id) const {
    const bool is_whole = function_[id].type == ir::Type::i32 || levels_at(id);
    return is_whole && !ir::is_loop_part(function_[id].op) &&
           range_of(id).high - range_of(id).low < most_entries;
  }

  Follower through_operands(const ir::Node& node) const {
    const bool is_known = node.op == Op::table
                              ? function_.tables[node.immediate]->slot < 0
                              : ir::info_of(node.op).pure && node.op != Op::estimate;
    if (!is_known) return {};
    Follower follower{.operations = 1, .has_floats = node.type == ir::Type::f32};
    for (const Id arg : node.args) {
      if (arg == ir::none || function_[arg].op == Op::constant) continue;
      const Follower& operand = followers_[arg];
      if (operand.source == ir::none ||
          (follower.source != ir::none && follower.source != operand.source)) {
        return {};
      }
      follower = {operand.source,
                  std::min(follower.operations + operand.operations, most_operations),
                  follower.has_floats || operand.has_floats};
    }
    return follower;
  }

  // The nodes between a value's source and it, in order.
  std::vector<Id> steps_to(Id last) const {
    std::set<Id, std::greater<>> needed{last};
    std::vector<Id> steps;
    for (const Id id : needed) {
      if (id == followers_[last].source || function_[id].op == Op::constant) continue;
      steps.push_back(id);
      for (const Id arg : function_[id].args) {
        if (arg != ir::none) needed.insert(arg);
      }
    }
    std::ranges::reverse(steps);
    return steps;
  }

  std::vector<std::uint32_t> entries_of(Id source, std::span<const Id> steps) {
    const std::optional<Levels> levels = levels_at(source);
    const auto [head, tail] = ir::reciprocal_parts(levels ? levels->top : 1);
    const auto bits_of = [&](Id id) -> std::uint32_t {
      if (id == ir::none) return 0;
      return function_[id].op == Op::constant ? function_[id].immediate : bits_[id];
    };
    std::vector<std::uint32_t> entries;
    for (int value = static_cast<int>(range_of(source).low); value <= range_of(source).high;
         ++value) {
      const auto real = static_cast<float>(value);
      bits_[source] = levels ? std::bit_cast<int>(std::fma(real, head, real * tail)) : value;
      for (const Id id : steps) {
        const auto [a, b, c] = function_[id].args;
        bits_[id] =
            function_[id].op == Op::table
                ? entry_at(*function_.tables[function_[id].immediate], bits_of(a))
                : ir::compute(function_[id], function_[a].type, bits_of(a), bits_of(b), bits_of(c));
      }
      entries.push_back(bits_[steps.back()]);
    }
    return entries;
  }

  // If the entries are `(index + bias) / divisor`, within the least and the greatest of them.
  static std::optional<Value> as_quotient(Value index, std::span<const std::uint32_t> entries) {
    const auto at = [&](std::ptrdiff_t place) { return static_cast<int>(entries[place]); };
    const auto rise_after = [&](std::ptrdiff_t place) {
      return std::ranges::find_if(entries.subspan(place), [&](int e) { return e != at(place); }) -
             entries.begin();
    };
    const std::ptrdiff_t first = rise_after(0);
    if (first == std::ssize(entries)) return {};
    const std::int64_t divisor = rise_after(first) - first;
    const std::int64_t bias = at(first) * divisor - first;
    const int least = at(0), most = at(std::ssize(entries) - 1);
    if (std::abs(bias) > 1 << 28 || least > most) return {};
    for (std::int64_t place = 0; place < std::ssize(entries); ++place) {
      if (std::clamp<std::int64_t>(gaso::floor_div(place + bias, divisor), least, most) !=
          at(place))
        return {};
    }
    return clamp(floor_div(index + bias, static_cast<int>(divisor)), least, most);
  }

  std::optional<Value> shortened(Id id, Value source) {
    const std::vector<Id> steps = steps_to(id);
    const bool is_whole = function_[id].type == ir::Type::i32;
    const bool is_long = std::ssize(steps) >= least_operations_;
    if (std::ssize(steps) > most_operations || !(is_long || is_whole)) return {};
    std::vector<std::uint32_t> entries = entries_of(followers_[id].source, steps);
    const Value index = source - range_of(followers_[id].source).low;
    if (const auto quotient = is_whole ? as_quotient(index, entries) : std::nullopt)
      return quotient;
    if (!is_long) return {};
    // Channels that share a table are seen to be alike.
    auto& table = tables_[{function_[id].type, entries}];
    if (!table) {
      table = std::make_shared<const ir::Table>(
          ir::Table{function_[id].type, std::move(entries), function_.bounds[id]});
    }
    return source.builder->table(table, index);
  }

  const ir::Function& function_;
  const Geometry& geometry_;
  int least_operations_;
  std::vector<Follower> followers_;
  std::map<std::pair<ir::Type, std::vector<std::uint32_t>>, std::shared_ptr<const ir::Table>>
      tables_;
  std::vector<std::uint32_t> bits_ = std::vector<std::uint32_t>(function_.size());
};

}  // namespace

ir::Function tabulate(ir::Function function, const Geometry& geometry, int least_operations) {
  Tabulator tabulator(function, geometry, least_operations);
  const std::vector<Id> candidates = tabulator.candidates();
  if (candidates.empty()) return function;
  return tabulator.rewrite(candidates);
}

}  // namespace gaso::opt

// Written-out work repeats in the list of nodes with some period, once constants are left out. This
// finds that period, and then the runs in which each node is like the one a period before it.
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>

#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;

// A shorter stage compiles quickly, and may be a loop that the front end has unrolled on purpose.
constexpr int shortest_stage = 2600;
constexpr int fewest_rolled_nodes = 1400;
constexpr int shortest_period = 16;
constexpr int fewest_repeats = 8;  // In the average run.
constexpr std::size_t most_periods_tried = 8;

// How an operand differs from that of the node a period before.
enum class Change : std::uint8_t { none, constant, moved, other };

// `repeats` periods, from the place `first`.
struct Run {
  int first = 0;
  int period = 0;
  int repeats = 0;

  int end() const { return first + period * repeats; }
};

// The nodes of a function but for its constants. An index among them is a place.
class Sequence {
 public:
  explicit Sequence(const ir::Function& code) : code_(code), place_of_(code.nodes.size(), -1) {
    for (Id id = 0; id < code.size(); ++id) {
      if (code[id].op == Op::constant) continue;
      place_of_[id] = size();
      for (const Id arg : code[id].args) use(arg, size());
      last_use_.push_back(size());
      ids_.push_back(id);
    }
    for (const Id result : code.results) use(result, INT32_MAX);
  }

  const ir::Function& code() const { return code_; }
  int size() const { return static_cast<int>(ids_.size()); }
  Id id_at(int place) const { return ids_[place]; }
  const ir::Node& operator[](int place) const { return code_[ids_[place]]; }
  int place_of(Id id) const { return place_of_[id]; }
  int last_use(int place) const { return last_use_[place]; }

  Change change(int place, int operand, int period) const {
    const ir::Node& node = (*this)[place];
    const Id now = node.args[operand];
    const Id before = (*this)[place - period].args[operand];
    if (now == ir::none) return Change::none;
    if (code_[now].op == Op::constant && code_[before].op == Op::constant) {
      const bool may_vary = code_[now].type != ir::Type::boolean && node.op != Op::floor_div &&
                            code_[now].type == code_[before].type;
      if (may_vary) return Change::constant;
    }
    if (now == before) return Change::none;
    const bool moved = place_of_[before] >= 0 && place_of_[now] - place_of_[before] == period &&
                       place - place_of_[now] <= period;
    return moved ? Change::moved : Change::other;
  }

  // The commonest distances between nodes that compute the same but for constants.
  std::vector<int> likely_periods() const {
    std::vector<std::uint64_t> hashes(code_.nodes.size());
    std::unordered_map<std::uint64_t, int> last_seen;
    std::map<int, int> votes;
    for (int place = 0; place < size(); ++place) {
      const ir::Node& node = (*this)[place];
      std::uint64_t hash = ir::info_of(node.op).pure ? static_cast<int>(node.op) : 256 + place;
      for (const Id arg : node.args)
        hash = (std::rotl(hash, 23) ^ (arg == ir::none ? 0 : hashes[arg])) * 0x9E3779B97F4A7C15;
      hashes[ids_[place]] = hash;
      const int distance =
          place - std::exchange(last_seen.try_emplace(hash, place).first->second, place);
      if (distance >= shortest_period) ++votes[distance];
    }
    std::vector<int> periods;
    periods.reserve(votes.size());
    for (const auto& [period, count] : votes) periods.push_back(period);
    std::ranges::stable_sort(periods, std::greater(), [&](int period) { return votes[period]; });
    periods.resize(std::min(periods.size(), most_periods_tried));
    return periods;
  }

  std::vector<Run> runs_of(int period) const {
    std::vector<Run> runs;
    for (int first = 0, place = period; place <= size(); ++place) {
      if (place < size() && goes_on(first, place, period)) continue;
      if (place - first >= 3 * period) runs.push_back(trimmed(first, place, period));
      first = place - period + 1;
    }
    return runs;
  }

 private:
  void use(Id id, int place) {
    if (id != ir::none && place_of_[id] >= 0) last_use_[place_of_[id]] = place;
  }

  // A value that is needed more than a period later ends a run, since a loop keeps only its last.
  bool goes_on(int first, int place, int period) const {
    const int earlier = place - period;
    ir::Node node = (*this)[place];
    node.args = (*this)[earlier].args;
    if (node != (*this)[earlier] || !ir::info_of(node.op).pure || last_use_[earlier] > place)
      return false;
    for (int operand = 0; operand < ir::operand_count(node.op); ++operand) {
      const Change now = change(place, operand, period);
      if (now == Change::other) return false;
      if (earlier - period >= first && now != change(earlier, operand, period)) return false;
    }
    return true;
  }

  // Starts it where the fewest values pass from one repeat to the next.
  Run trimmed(int first, int end, int period) const {
    std::vector<int> passing(period + 1);
    for (int place = first; place < first + 2 * period; ++place) {
      ++passing[std::clamp(place + 1 - first - period, 0, period)];
      --passing[std::clamp(last_use_[place] + 1 - first - period, 0, period)];
    }
    passing.pop_back();
    std::partial_sum(passing.begin(), passing.end(), passing.begin());
    first += static_cast<int>(std::ranges::min_element(passing) - passing.begin());
    return {first, period, (end - first) / period};
  }

  const ir::Function& code_;
  std::vector<int> place_of_;
  std::vector<Id> ids_;
  std::vector<int> last_use_;
};

// Writes one run as a loop. A slot is a place within the first iteration, counted from its start.
class Roller {
 public:
  // `copies` are those of the nodes up to the run's end.
  Roller(const Sequence& nodes, const Run& run, ir::Values& copies)
      : nodes_(nodes), run_(run), copies_(copies), builder_(*copies[0].builder) {}

  // Replaces the copies of the values that outlive the run.
  void roll() {
    const std::vector<int> order = interleaved();
    const std::map<int, Value> initial = initial_values();
    ir::Values state;
    for (const auto& [slot, value] : initial) state.push_back(value);
    const ir::OpenLoop loop = builder_.begin_loop(state, run_.repeats);
    std::map<int, Value> made;  // A carried value has the slot that it had an iteration before.
    for (std::size_t i = 0; const auto& [slot, value] : initial)
      made[slot - run_.period] = loop.carried[i++];
    const Entries entries = tabulated(order, loop.iteration);
    for (const int slot : order) {
      ir::Node node = nodes_[run_.first + slot];
      for (int i = 0; i < ir::operand_count(node.op); ++i) {
        const auto entry = entries.find({slot, i});
        const std::optional<int> source = source_of(slot, i);
        if (entry != entries.end()) {
          node.args[i] = builder_.table(entry->second.first, entry->second.second).id;
        } else {
          node.args[i] = (source ? made.at(*source) : copies_[node.args[i]]).id;
        }
      }
      made[slot] = builder_.make(node);
    }
    for (std::size_t i = 0; const auto& [slot, value] : initial) state[i++] = made.at(slot);
    state = builder_.end_loop(loop, state, builder_.boolean(true));
    for (std::size_t i = 0; const auto& [slot, value] : initial)
      copies_[nodes_.id_at(run_.end() - run_.period + slot)] = state[i++];
  }

 private:
  // The table and index of each constant that varies, by its slot and operand.
  using Entries = std::map<std::pair<int, int>, std::pair<std::shared_ptr<const ir::Table>, Value>>;

  Change change(int slot, int operand) const {
    return nodes_.change(run_.first + run_.period + slot, operand, run_.period);
  }

  // The slot of an operand that the run makes, which is negative if it is carried.
  std::optional<int> source_of(int slot, int operand) const {
    if (change(slot, operand) != Change::moved) return std::nullopt;
    return nodes_.place_of(nodes_[run_.first + slot].args[operand]) - run_.first;
  }

  // Each slot as early as its operands allow, so that independent sums advance side by side.
  std::vector<int> interleaved() const {
    std::vector<int> depths(run_.period);
    for (int slot = 0; slot < run_.period; ++slot) {
      for (int i = 0; i < 3; ++i) {
        const int source = source_of(slot, i).value_or(-1);
        if (source >= 0) depths[slot] = std::max(depths[slot], depths[source] + 1);
      }
    }
    std::vector<int> order(run_.period);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int slot) { return depths[slot]; });
    return order;
  }

  // For the slots that the next iteration needs, or the code after the loop.
  std::map<int, Value> initial_values() const {
    std::map<int, Value> initial;
    for (int slot = 0; slot < run_.period; ++slot) {
      const int last = run_.end() - run_.period + slot;
      if (nodes_.last_use(last) >= run_.end())
        initial.try_emplace(slot, builder_.constant(nodes_[last].type, 0));
      for (int i = 0; i < 3; ++i) {
        const int source = source_of(slot, i).value_or(0);
        if (source < 0) initial[source + run_.period] = copies_[nodes_.id_at(run_.first + source)];
      }
    }
    return initial;
  }

  // An iteration's constants lie in the order of their use, in a row that is padded to a multiple
  // of four, so that a GPU loads four at once.
  Entries tabulated(const std::vector<int>& order, Value iteration) const {
    Entries entries;
    for (const ir::Type type : {ir::Type::f32, ir::Type::i32}) {
      std::vector<std::pair<int, int>> columns;
      for (const int slot : order) {
        for (int i = 0; i < 3; ++i) {
          if (varies(slot, i, type)) columns.emplace_back(slot, i);
        }
      }
      if (columns.empty()) continue;
      const int width = (static_cast<int>(columns.size()) + 3) / 4 * 4;
      const auto table = type == ir::Type::f32 ? table_of<float>(columns, width)
                                               : table_of<std::int32_t>(columns, width);
      for (int index = 0; const auto& column : columns)
        entries[column] = {table, iteration * width + index++};
    }
    return entries;
  }

  template <class Number>
  std::shared_ptr<const ir::Table> table_of(const std::vector<std::pair<int, int>>& columns,
                                            std::size_t width) const {
    std::vector<Number> numbers;
    for (int iteration = 0; iteration < run_.repeats; ++iteration) {
      for (const auto& [slot, operand] : columns)
        numbers.push_back(std::bit_cast<Number>(operand_of(iteration, slot, operand).immediate));
      numbers.resize(width * (iteration + 1));
    }
    return ir::Table::of(numbers);
  }

  bool varies(int slot, int operand, ir::Type type) const {
    if (change(slot, operand) != Change::constant || operand_of(0, slot, operand).type != type)
      return false;
    for (int iteration = 1; iteration < run_.repeats; ++iteration) {
      if (operand_of(iteration, slot, operand) != operand_of(0, slot, operand)) return true;
    }
    return false;
  }

  const ir::Node& operand_of(int iteration, int slot, int operand) const {
    return nodes_.code()[nodes_[run_.first + iteration * run_.period + slot].args[operand]];
  }

  const Sequence& nodes_;
  Run run_;
  ir::Values& copies_;
  ir::Builder& builder_;
};

// The runs are copied too, and `finish` then drops what their loops have made needless.
ir::Function with_loops(const Sequence& nodes, std::span<const Run> runs) {
  const ir::Function& code = nodes.code();
  ir::Builder builder;
  ir::Values copies;
  for (Id id = 0; id < code.size(); ++id) {
    ir::Node node = code[id];
    for (Id& arg : node.args) {
      if (arg != ir::none) arg = copies[arg].id;
    }
    copies.push_back(ir::copy_node(code, id, node, builder));
    if (runs.empty() || id != nodes.id_at(runs.front().end() - 1)) continue;
    Roller(nodes, runs.front(), copies).roll();
    runs = runs.subspan(1);
  }
  ir::Values results;
  for (const Id result : code.results) results.push_back(copies[result]);
  return builder.finish(results);
}

}  // namespace

ir::Function roll_loops(ir::Function function) {
  if (function.size() < shortest_stage) return function;
  const Sequence nodes(function);
  for (const int period : nodes.likely_periods()) {
    const std::vector<Run> runs = nodes.runs_of(period);
    int rolled = 0;
    for (const Run& run : runs) rolled += run.end() - run.first;
    if (rolled >= fewest_rolled_nodes && rolled / period >= fewest_repeats * std::ssize(runs))
      return with_loops(nodes, runs);
  }
  return function;
}

}  // namespace gaso::opt

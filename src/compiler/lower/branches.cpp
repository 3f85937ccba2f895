// Each node goes into the innermost scope that holds all of its uses, but into no loop that it does
// not vary with. Selects with one mark are a family, and have one scope for each side.
#include "lower/branches.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <ranges>

#include "ir/ops.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

// A power or a logarithm costs less, so the selects for their rare cases stay as they are.
constexpr double least_skipped_cost = 80;
constexpr int families_in_a_stage = 256;
// The low bits of a mark say which sides have a scope.
constexpr int true_side = 1;
constexpr int false_side = 2;
constexpr int both_sides = true_side | false_side;
constexpr int marks_in_a_family = 4;

constexpr int no_scope = -1;

struct Scope {
  int parent = no_scope;
  int depth = 0;
  Id loop = ir::none;  // The innermost that it is or lies in.
  int rank = 0;
  Id family = ir::none;  // For a side, the family's first select.
  bool when = true;
};

class Scopes {
 public:
  Scopes(const ir::Function& code, std::span<const int> marks)
      : code_(code),
        marks_(marks),
        loop_of_(code.size(), ir::none),
        leader_(code.size()),
        members_(code.size()),
        scope_of_(code.size(), no_scope),
        ranks_(code.size()),
        next_rank_(4 * code.size()) {
    find_units();
    is_complete_ = place_units();
  }

  // It is not if families depend on each other in a circle.
  bool is_complete() const { return is_complete_; }
  std::span<const Scope> all() const { return scopes_; }
  int of(Id id) const { return scope_of_[id]; }
  // Operands have lower ones.
  int rank_of(Id id) const { return ranks_[id]; }
  std::span<const Id> members_of(Id leader) const { return members_[leader]; }

 private:
  // A family is placed at once, and so are the carries and the end of a loop.
  void find_units() {
    std::vector<Id> open{ir::none};
    std::map<std::pair<int, Id>, Id> leaders;
    for (Id id = 0; id < code_.size(); ++id) {
      const ir::Node& node = code_[id];
      leader_[id] = id;
      if (node.op == Op::carry || node.op == Op::end_loop) {
        leader_[id] = leaders.try_emplace({0, open.back()}, id).first->second;
        loop_of_[id] = open[open.size() - 2];
        if (node.op == Op::end_loop) open.pop_back();
      } else if (node.op == Op::loop) {
        loop_of_[id] = open.emplace_back(id);
      } else {
        for (const Id arg : node.args) {
          if (arg != ir::none) loop_of_[id] = std::max(loop_of_[id], loop_of_[arg]);
        }
        if (marks_[id] != 0)
          leader_[id] = leaders.try_emplace({marks_[id], loop_of_[id]}, id).first->second;
      }
      members_[leader_[id]].push_back(id);
    }
  }

  // From the results backwards, so that all the uses of a unit are known when it is reached.
  bool place_units() {
    std::vector<int> unplaced_uses(code_.size());
    for (const ir::Node& node : code_.nodes) {
      for (const Id arg : node.args) {
        if (arg != ir::none) ++unplaced_uses[leader_[arg]];
      }
    }
    for (const Id result : code_.results) scope_of_[result] = 0;
    std::priority_queue<Id> ready;
    for (Id id = 0; id < code_.size(); ++id) {
      if (leader_[id] == id && unplaced_uses[id] == 0) ready.push(id);
    }
    Id placed = 0;
    while (!ready.empty()) {
      const Id leader = ready.top();
      ready.pop();
      if (!place(leader)) return false;
      for (const Id id : members_[leader]) {
        ++placed;
        for (const Id arg : code_[id].args) {
          if (arg != ir::none && --unplaced_uses[leader_[arg]] == 0) ready.push(leader_[arg]);
        }
      }
    }
    return placed == code_.size();
  }

  bool place(Id leader) {
    const std::vector<Id>& members = members_[leader];
    int scope = no_scope;
    for (const Id id : members) scope = common(scope, scope_of_[id]);
    while (scope != no_scope && scopes_[scope].loop != loop_of_[leader])
      scope = scopes_[scope].parent;
    if (scope == no_scope) return false;
    for (const Id id : members | std::views::reverse) ranks_[id] = --next_rank_;
    if (const ir::Node& last = code_[members.back()]; last.op == Op::end_loop)
      scope = add_scope({.parent = scope, .loop = last.args[0]});
    std::array uses{scope, scope, scope};
    for (const int side : {false_side, true_side}) {
      if ((marks_[leader] & side) == 0) continue;
      uses[side] = add_scope(
          {.parent = scope, .loop = loop_of_[leader], .family = leader, .when = side == true_side});
    }
    for (const Id id : members) {
      scope_of_[id] = scope;
      for (std::size_t index = 0; const Id arg : code_[id].args) {
        if (arg != ir::none) scope_of_[arg] = common(scope_of_[arg], uses[index]);
        ++index;
      }
    }
    return true;
  }

  int add_scope(Scope scope) {
    scope.depth = scopes_[scope.parent].depth + 1;
    scope.rank = --next_rank_;
    scopes_.push_back(scope);
    return static_cast<int>(scopes_.size()) - 1;
  }

  int common(int a, int b) const {
    if (a == no_scope || b == no_scope) return std::max(a, b);
    while (a != b) {
      int& deeper = scopes_[a].depth > scopes_[b].depth ? a : b;
      deeper = scopes_[deeper].parent;
    }
    return a;
  }

  const ir::Function& code_;
  std::span<const int> marks_;
  std::vector<Id> loop_of_;  // The innermost loop that a node's value varies with.
  std::vector<Id> leader_;   // The first of its unit.
  std::vector<std::vector<Id>> members_;
  std::vector<int> scope_of_;
  std::vector<int> ranks_;
  std::vector<Scope> scopes_{1};
  int next_rank_;
  bool is_complete_ = false;
};

// Selects on one condition are a family if all their operands come before the first of them, as
// where the two sides of an `if` meet.
std::vector<int> candidate_marks(const ir::Function& body) {
  std::vector<int> marks(body.size());
  std::map<Id, Id> first_on;
  for (Id id = 0; id < body.size(); ++id) {
    if (body[id].op != Op::select) continue;
    const auto [condition, yes, no] = body[id].args;
    Id& first = first_on.try_emplace(condition, id).first->second;
    const auto is_later = [&](Id arg) { return arg >= first && body[arg].op != Op::constant; };
    if (is_later(yes) || is_later(no)) first = id;
    marks[id] = first * marks_in_a_family + both_sides;
  }
  return marks;
}

// Lists nodes scope by scope.
class Orderer {
 public:
  Orderer(const ir::Function& code, const Scopes& scopes)
      : scopes_(scopes), items_(scopes.all().size()), places_(code.size()) {
    for (Id id = 0; id < code.size(); ++id) {
      const bool opens_loop = code[id].op == Op::loop || code[id].op == Op::carried;
      items_[scopes.of(id)].push_back({opens_loop ? id - code.size() : scopes.rank_of(id), id});
    }
    for (int scope = 1; scope < std::ssize(items_); ++scope)
      items_[scopes.all()[scope].parent].push_back({scopes.all()[scope].rank, ir::none, scope});
    list(0, code);
  }

  std::vector<Branch> apply(ir::Function& code) && {
    const ir::Function before = code;
    for (Id id = 0; id < before.size(); ++id) {
      ir::Node& node = code.nodes[places_[id]] = before[id];
      for (Id& arg : node.args) arg = arg == ir::none ? arg : places_[arg];
      code.bounds[places_[id]] = before.bounds[id];
    }
    for (Id& result : code.results) result = places_[result];
    std::erase_if(branches_, [](const Branch& branch) { return branch.first == branch.end; });
    return std::move(branches_);
  }

 private:
  struct Item {
    int rank = 0;
    Id node = ir::none;
    int scope = 0;
  };

  void list(int scope, const ir::Function& code) {
    const Scope& own = scopes_.all()[scope];
    const std::size_t branch = branches_.size();
    if (own.family != ir::none) {
      std::vector<Id>& conditions =
          branches_.emplace_back(Branch{.first = count_, .when = own.when}).conditions;
      for (const Id member : scopes_.members_of(own.family)) {
        const Id condition = places_[code[member].args[0]];
        if (std::ranges::count(conditions, condition) == 0) conditions.push_back(condition);
      }
    }
    std::ranges::sort(items_[scope], {}, &Item::rank);
    for (const Item& item : items_[scope]) {
      if (item.node != ir::none) places_[item.node] = count_++;
      if (item.node == ir::none) list(item.scope, code);
    }
    if (own.family != ir::none) branches_[branch].end = count_;
  }

  const Scopes& scopes_;
  std::vector<std::vector<Item>> items_;
  std::vector<Id> places_;
  std::vector<Branch> branches_;
  Id count_ = 0;
};

}  // namespace

std::vector<int> branch_marks(const ir::Function& body, std::span<const double> costs, int stage) {
  std::vector<int> marks(body.size());
  if (std::ranges::count(body.nodes, Op::select, &ir::Node::op) == 0) return marks;
  const std::vector<int> candidates = candidate_marks(body);
  const Scopes scopes(body, candidates);
  if (!scopes.is_complete()) return marks;
  std::vector<double> totals(scopes.all().size());
  for (Id id = 0; id < body.size(); ++id) totals[scopes.of(id)] += costs[id];
  // A side that holds little but another branch would only add a test.
  std::map<Id, int> sides;
  for (std::size_t index = totals.size() - 1; index > 0; --index) {
    const Scope& scope = scopes.all()[index];
    const bool is_asked_for = scope.family != ir::none && scope.when &&
                              (body[scope.family].immediate == ir::seldom_true ||
                               (body[scope.family].immediate == ir::near_window &&
                                totals[index] > least_skipped_cost / 2));
    const bool branches =
        scope.family != ir::none && (is_asked_for || totals[index] >= least_skipped_cost);
    if (branches) sides[scope.family] |= scope.when ? true_side : false_side;
    totals[scope.parent] += branches ? totals[index] / 4 : totals[index];
  }
  for (int family = 1; const auto& [leader, chosen] : sides) {
    if (family == families_in_a_stage) break;
    for (const Id member : scopes.members_of(leader))
      marks[member] = (stage * families_in_a_stage + family) * marks_in_a_family + chosen;
    ++family;
  }
  return marks;
}

std::vector<Branch> place_branches(ir::Function& code) {
  std::vector<int> marks(code.size());
  for (Id id = 0; id < code.size(); ++id) {
    if (code[id].op == Op::select && code[id].immediate > 0) marks[id] = code[id].immediate;
  }
  if (std::ranges::count(marks, 0) == code.size()) return {};
  const Scopes scopes(code, marks);
  return scopes.is_complete() ? Orderer(code, scopes).apply(code) : std::vector<Branch>{};
}

}  // namespace gaso::lower

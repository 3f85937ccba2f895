// Counters are the variables that start from constants and change only by constants and each
// other. Running them, and the tests that look at nothing else, gives the number of rounds.
#include "shader/loop_analysis.hpp"

#include <algorithm>
#include <cmath>

#include "ir/interpreter.hpp"
#include "ir/ops.hpp"

namespace gaso::shader {
namespace {

using ir::Id;
using ir::Op;

// Operations spent on a loop that has other exits too, and so works without a bound.
constexpr std::int64_t patience = 1 << 16;
constexpr std::int64_t most_patience = 1 << 24;

// Four loads and three interpolations, and a share of their coordinates.
constexpr int nodes_in_a_blend = 12;

// Splits `a && b` and `!(a || b)`, so that a counter's test is seen beside a pixel's.
std::vector<Decision> conjuncts_of(std::span<const Decision> decisions) {
  std::vector<Decision> pending(decisions.begin(), decisions.end());
  std::vector<Decision> parts;
  while (!pending.empty()) {
    const auto [test, taken] = pending.back();
    pending.pop_back();
    if (test.op() == (taken ? Op::bit_and : Op::bit_or) && parts.size() < 64) {
      pending.insert(pending.end(), {{test.arg(0), taken}, {test.arg(1), taken}});
    } else if (test.op() == Op::bit_xor && test.arg(1).constant() == 1.0) {
      pending.push_back({test.arg(0), !taken});
    } else {
      parts.push_back({test, taken});
    }
  }
  return parts;
}

class Analysis {
 public:
  Analysis(const ir::OpenLoop& loop, const ir::Values& next)
      : function_(loop.iteration.builder->function()),
        loop_(loop),
        next_(next),
        start_(loop.iteration.id),
        nodes_(function_.size() - start_) {
    classify();
  }

  LoopFacts run(std::span<const Decision> decisions) {
    LoopFacts facts;
    measure(facts);
    facts.progressions.resize(next_.size());
    std::vector<Decision> tests = conjuncts_of(decisions);
    if (std::ranges::none_of(tests, [&](const Decision& d) { return varies(d.test.id); })) {
      facts.kind = LoopFacts::Kind::endless;
      return facts;
    }
    const bool has_other_exits =
        std::erase_if(tests, [&](const Decision& d) { return !known(d.test.id); }) > 0;
    if (tests.empty()) return facts;

    const std::vector<Id> program = known_nodes();
    const std::int64_t most = std::clamp<std::int64_t>(
        (has_other_exits ? patience : most_patience) / std::ssize(program), 1, most_counted_rounds);
    if (const auto rounds = count(program, tests, static_cast<int>(most), facts.progressions)) {
      facts.kind = has_other_exits ? LoopFacts::Kind::bounded : LoopFacts::Kind::counted;
      facts.rounds = *rounds;
    } else {
      std::ranges::fill(facts.progressions, std::nullopt);
      if (!has_other_exits && most == most_counted_rounds) facts.kind = LoopFacts::Kind::too_long;
    }
    return facts;
  }

 private:
  struct State {
    bool varies = false;  // From round to round.
    bool known = false;   // Without looking at a pixel or a parameter.
    std::uint32_t bits = 0;
  };

  State& at(Id id) { return nodes_[id - start_]; }
  bool varies(Id id) { return id >= start_ && at(id).varies; }
  bool is_constant(Id id) const { return function_[id].op == Op::constant; }
  bool known(Id id) { return id == ir::none || is_constant(id) || (id >= start_ && at(id).known); }

  std::uint32_t bits(Id id) {
    if (id == ir::none) return 0;
    return is_constant(id) ? function_[id].immediate : at(id).bits;
  }

  void classify() {
    for (const ir::Value carried : loop_.carried) {
      at(carried.id) = {.varies = true, .known = is_constant(carried.arg(0).id)};
    }
    for (bool changed = true; changed;) {
      for (Id id = first_of_body(); id < function_.size(); ++id) classify(id);
      changed = false;
      for (std::size_t i = 0; i < next_.size(); ++i) {
        State& carried = at(loop_.carried[i].id);
        if (!carried.known || known(next_[i].id)) continue;
        carried.known = false;
        changed = true;
      }
    }
  }

  void classify(Id id) {
    const ir::Node& node = function_[id];
    const bool computable = ir::info_of(node.op).pure || node.op == Op::table;
    at(id).known = computable && node.op != Op::constant &&
                   std::ranges::all_of(node.args, [&](Id arg) { return known(arg); });
    // An inner loop's result may depend on nodes that are not its operands.
    at(id).varies =
        node.op == Op::carry || std::ranges::any_of(node.args, [&](Id arg) { return varies(arg); });
  }

  Id first_of_body() const { return start_ + 1 + static_cast<Id>(next_.size()); }

  // A guess at whether a sample will become one load: its coordinates are short sums of what is
  // known when compiling.
  bool looks_whole(const ir::Node& sample) {
    std::vector<Id> pending{sample.args[0], sample.args[1]};
    for (int visits = 0; !pending.empty(); ++visits) {
      const Id id = pending.back();
      pending.pop_back();
      if (known(id)) continue;
      const ir::Node& node = function_[id];
      constexpr std::array irregular{Op::sample, Op::sqrt, Op::bitcast, Op::estimate};
      if (visits > 200 || std::ranges::count(irregular, node.op) > 0) return false;
      if (node.op == Op::uniform && !function_.uniforms[node.immediate].is_literal()) {
        return false;
      }
      if (ir::info_of(node.op).pure)
        pending.insert(pending.end(), node.args.begin(), node.args.end());
    }
    return true;
  }

  void measure(LoopFacts& facts) {
    for (Id id = first_of_body(); id < function_.size(); ++id) {
      const ir::Node& node = function_[id];
      if (!varies(id) || known(id)) continue;
      if (node.op == Op::select && known(node.args[0])) {
        ++facts.picks;
      } else {
        facts.size += node.op == Op::sample && !looks_whole(node) ? nodes_in_a_blend : 1;
      }
    }
  }

  std::vector<Id> known_nodes() {
    std::vector<Id> ids;
    for (Id id = start_; id < function_.size(); ++id) {
      if (at(id).known) ids.push_back(id);
    }
    return ids;
  }

  void evaluate(Id id) {
    const ir::Node& node = function_[id];
    const auto [a, b, c] = node.args;
    if (node.op == Op::table) {
      at(id).bits = function_.tables[node.immediate]->bits.at(bits(a));
    } else if (node.op != Op::carried) {
      at(id).bits = ir::compute(node, function_[a].type, bits(a), bits(b), bits(c));
    }
  }

  // Notes a counter's value in one round, and forgets its progression if the value leaves it.
  static void observe(std::optional<Progression>& progression, double value, int round) {
    if (round == 0 && std::isfinite(value)) progression = Progression{value};
    if (!progression) return;
    if (round == 1) progression->step = value - progression->first;
    const bool fits = std::abs(progression->step) <= 0x1p24 &&
                      progression->step == static_cast<float>(progression->step);
    if (!fits || value != progression->first + progression->step * round) progression.reset();
  }

  std::optional<int> count(const std::vector<Id>& program, const std::vector<Decision>& tests,
                           int most, std::vector<std::optional<Progression>>& progressions) {
    std::vector<std::pair<std::size_t, std::uint32_t>> counters;
    for (std::size_t i = 0; i < next_.size(); ++i) {
      if (known(loop_.carried[i].id)) counters.emplace_back(i, bits(loop_.carried[i].arg(0).id));
    }
    for (int round = 0; round < most; ++round) {
      for (const auto& [i, value] : counters) {
        const Id id = loop_.carried[i].id;
        at(id).bits = value;
        if (function_[id].type == ir::Type::boolean) continue;
        observe(progressions[i], ir::number_of(function_[id].type, value), round);
      }
      for (const Id id : program) evaluate(id);
      const auto holds = [&](const Decision& d) { return (bits(d.test.id) != 0) == d.taken; };
      if (!std::ranges::all_of(tests, holds)) return round + 1;
      for (auto& [i, value] : counters) value = bits(next_[i].id);
    }
    return std::nullopt;
  }

  const ir::Function& function_;
  const ir::OpenLoop& loop_;
  const ir::Values& next_;
  Id start_;
  std::vector<State> nodes_;  // Of the loop, from `start_`.
};

}  // namespace

LoopFacts analyse_loop(const ir::OpenLoop& loop, const ir::Values& next,
                       std::span<const Decision> decisions) {
  return Analysis(loop, next).run(decisions);
}

}  // namespace gaso::shader

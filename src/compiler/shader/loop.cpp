// The IR's loops test at the end. So a `for` or `while` loop's test runs once before the loop, and
// then as the last part of each round. A trial round shows whether the loop can be unrolled.

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "shader/call.hpp"
#include "shader/compute/invocations.hpp"
#include "shader/loop_analysis.hpp"
#include "shader/writes.hpp"

namespace gaso::shader {
namespace {

// Loops are unrolled while the shader stays within this many nodes, some of which are coordinates
// and unused values that later passes remove.
constexpr std::int64_t unrolling_budget = 2500;
constexpr int most_unrolled_rounds = 256;
constexpr std::int64_t most_idle_nodes = 300;

void append(Paths& paths, Paths more) { std::ranges::move(more, std::back_inserter(paths)); }

// The paths that one round ends in.
struct Round {
  std::optional<Path> repeating;
  Paths leaving;
  Paths returning;
};

struct Trial {
  LoopFacts facts;
  std::vector<Slot> changed;  // What `facts.progressions` refers to.
};

class LoopRunner {
 public:
  LoopRunner(Context& context, const Function& function, int header)
      : context_(context),
        builder_(context.builder),
        function_(function),
        header_(header),
        merge_(function.places.at(function.blocks[header].merge)),
        body_(find_body()),
        line_(function.blocks[header].line) {}

  void run(Path entry, Waiting& outside) {
    const Nesting nesting(context_, line_);
    std::vector<Decision> decisions = entry.decisions;
    Waiting waiting;
    waiting.at[header_].push_back(std::move(entry));
    if (std::optional<Path> first = keep_exits(run_test(waiting))) {
      repeat(std::move(*first), leaving_.empty());
    }

    if (!leaving_.empty()) {
      Path after = join(builder_, std::move(leaving_));
      if (returning_.empty()) after.decisions = std::move(decisions);
      outside.at[merge_].push_back(std::move(after));
    }
    append(outside.returning, std::move(returning_));
  }

 private:
  // The block after the test at the top, or the header if there is no such test.
  int find_body() const {
    const SpirvId continue_target = function_.blocks[header_].continue_target;
    for (int place = header_; place < function_.places.at(continue_target); ++place) {
      const Block& block = function_.blocks[place];
      if (block.exit.op == spv::OpBranchConditional && block.merge == 0 &&
          block.exit.operands[2] == function_.blocks[merge_].label) {
        return function_.places.at(block.exit.operands[1]);
      }
    }
    return header_;
  }

  Round run_test(Waiting& waiting) {
    run_blocks(context_, function_, header_, body_, waiting, header_);
    Round round{.leaving = waiting.take(merge_), .returning = std::move(waiting.returning)};
    if (Paths paths = waiting.take(body_); !paths.empty()) {
      round.repeating = join(builder_, std::move(paths));
    }
    return round;
  }

  Round run_round(Path path) {
    Waiting waiting;
    waiting.at[body_].push_back(std::move(path));
    run_blocks(context_, function_, body_, merge_, waiting, header_);
    return run_test(waiting);
  }

  std::optional<Path> keep_exits(Round round) {
    append(leaving_, std::move(round.leaving));
    append(returning_, std::move(round.returning));
    return std::move(round.repeating);
  }

  void repeat(Path path, bool all_entered) {
    if (written().contains(seen_by_other_threads)) return unroll_for_all_threads(std::move(path));
    const int tile_reads = context_.tile_reads_in_trials;
    const Trial trial = try_round(path);
    const LoopFacts& facts = trial.facts;
    if (facts.kind == LoopFacts::Kind::endless) {
      context_.source.reject(line_, "this loop never ends: nothing that it tests changes in it");
    }
    if (facts.kind == LoopFacts::Kind::too_long) {
      context_.source.reject(
          line_, fmt::format("this loop never ends, or runs over {} times for each pixel; check "
                             "its test and its step",
                             most_counted_rounds));
    }
    if (should_unroll(facts, context_.tile_reads_in_trials > tile_reads)) {
      unroll(std::move(path), facts.rounds);
    } else if (facts.kind != LoopFacts::Kind::unbounded || !all_entered || !try_to_unroll(path)) {
      roll(std::move(path), trial);
    }
  }

  ir::Id code_size() const { return builder_.function().size() - context_.trial_nodes; }

  bool should_unroll(const LoopFacts& facts, bool reads_a_tile) const {
    if (facts.rounds == 0 || facts.rounds > most_unrolled_rounds) return false;
    const std::int64_t added = std::int64_t{facts.rounds} * facts.size;
    // A loop over the channels of a pixel is hardly larger unrolled, and its indices fold.
    const bool small = facts.rounds == 1 || (facts.rounds <= 4 && added <= 100);
    // Unrolled, every pixel would pay for the rounds that it leaves out. Rolled, it pays for picks.
    const bool may_leave_much = facts.kind == LoopFacts::Kind::bounded && added > most_idle_nodes &&
                                4 * facts.picks < facts.size;
    // Rolled, it would find each element of a tile anew, or choose among an array's entries.
    const bool is_much_slower_rolled =
        reads_a_tile || (2 * facts.picks >= facts.size && code_size() <= 8 * unrolling_budget);
    const bool earns_its_code = is_much_slower_rolled && facts.kind == LoopFacts::Kind::counted &&
                                added <= unrolling_budget / 2;
    return small || earns_its_code || (!may_leave_much && code_size() + added <= unrolling_budget);
  }

  void unroll(std::optional<Path> path, int rounds) {
    for (int round = 0; path && round < rounds; ++round) {
      path = keep_exits(run_round(std::move(*path)));
    }
    ensure(!path, "a loop ends after the rounds that were counted");
  }

  // Each store that other threads see must be in the code once for each time that it happens.
  void unroll_for_all_threads(std::optional<Path> path) {
    for (int round = 0; path && context_.invocations->has_threads_on(*path); ++round) {
      if (round == most_unrolled_rounds) {
        context_.source.reject(
            line_,
            fmt::format("a loop that stores to shared memory, a buffer or an image may run {} "
                        "times at most; give it a constant limit, and leave early with `break`",
                        round));
      }
      path = keep_exits(run_round(std::move(*path)));
    }
    if (path && leaving_.empty() && returning_.empty()) leaving_.push_back(std::move(*path));
  }

  // For a loop such as `for (int i = x - 1; i <= x + 1; i++)`, whose tests fold though it has no
  // constant counter. Gives up at the first test that does not.
  bool try_to_unroll(Path path) {
    const ir::Id kept = code_size();
    for (int count = 0; count < most_unrolled_rounds && code_size() <= unrolling_budget; ++count) {
      Round round = run_round(std::move(path));
      if (!round.repeating) {
        keep_exits(std::move(round));
        return true;
      }
      if (!round.leaving.empty() || !round.returning.empty()) break;
      path = std::move(*round.repeating);
    }
    context_.trial_nodes = builder_.function().size() - kept;
    return false;
  }

  std::set<SpirvId> written() const {
    return written_by(context_.module,
                      std::span(function_.blocks).subspan(header_, merge_ - header_));
  }

  std::vector<Slot> written_slots(const Memory& memory) const {
    std::set<int> variables;
    for (const SpirvId root : written()) variables.insert(context_.pointers[root].variable);
    std::vector<Slot> slots;
    for (const int variable : variables) {
      for (int i = 0; i < std::ssize(memory[variable]); ++i) slots.push_back({variable, i});
    }
    return slots;
  }

  static ir::Values read(const Memory& memory, const std::vector<Slot>& slots) {
    ir::Values values;
    for (const auto [variable, offset] : slots) values.push_back(memory[variable][offset]);
    return values;
  }

  static void write(Memory& memory, const std::vector<Slot>& slots, const ir::Values& values) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      memory.write(slots[i].variable)[slots[i].offset] = values[i];
    }
  }

  // Leaves a closed loop in the builder that nothing uses.
  Trial try_round(Path path) {
    const ir::Id kept = code_size();
    const std::vector<Slot> slots = written_slots(path.memory);
    context_.spend(slots.size(), line_);
    const ir::OpenLoop loop = builder_.begin_loop(read(path.memory, slots));
    write(path.memory, slots, loop.carried);
    path.decisions.clear();

    ++context_.trials;
    Round round = run_round(std::move(path));
    --context_.trials;

    LoopFacts facts{.kind = LoopFacts::Kind::counted, .rounds = 1};
    if (round.repeating) {
      facts = analyse_loop(loop, read(round.repeating->memory, slots), round.repeating->decisions);
    }
    Trial trial{facts, {}};
    trial.facts.progressions.clear();
    const Paths ends = all_of(std::move(round));
    for (std::size_t i = 0; i < facts.progressions.size(); ++i) {
      const auto keeps = [&](const Path& end) {
        return end.memory[slots[i].variable][slots[i].offset].same_as(loop.carried[i]);
      };
      if (std::ranges::all_of(ends, keeps)) continue;
      trial.changed.push_back(slots[i]);
      trial.facts.progressions.push_back(facts.progressions[i]);
    }
    builder_.end_loop(loop, loop.carried, builder_.boolean(false));
    context_.trial_nodes = builder_.function().size() - kept;
    return trial;
  }

  static Paths all_of(Round round) {
    Paths paths = std::move(round.returning);
    for (Path& path : paths) path.passed.clear();
    append(paths, std::move(round.leaving));
    if (round.repeating) paths.push_back(std::move(*round.repeating));
    return paths;
  }

  // Counters follow from the round's number, which lets coordinates made from them be analysed.
  static ir::Values values_in_round(const ir::OpenLoop& loop, const LoopFacts& facts) {
    ir::Values values = loop.carried;
    for (std::size_t i = 0; i < facts.progressions.size(); ++i) {
      if (!facts.progressions[i]) continue;
      const auto [first, step] = *facts.progressions[i];
      values[i] = values[i].type() == ir::Type::i32
                      ? loop.iteration * step + first
                      : ir::fma(ir::to_float(loop.iteration), step, first);
    }
    return values;
  }

  // What a round says about `return`: whether it did, whether it discarded, and the result.
  ir::Values outcome_of(Paths returning, std::size_t outer_decisions) {
    ir::Values outcome{builder_.boolean(false), builder_.boolean(false)};
    ir::Values result = context_.zeros(function_.result_type);
    if (!returning.empty()) {
      Path path = join(builder_, std::move(returning));
      outcome[0] = all_hold(builder_, std::span(path.decisions).subspan(outer_decisions));
      outcome[1] = path.memory[context_.discarded][0];
      result = std::move(path.passed);
    }
    outcome.insert(outcome.end(), result.begin(), result.end());
    return outcome;
  }

  void roll(Path path, const Trial& trial) {
    const auto with_outcome = [&](ir::Values values, Paths returning) {
      const ir::Values outcome = outcome_of(std::move(returning), path.decisions.size());
      values.insert(values.end(), outcome.begin(), outcome.end());
      return values;
    };
    const ir::OpenLoop loop =
        builder_.begin_loop(with_outcome(read(path.memory, trial.changed), {}), trial.facts.rounds);
    write(path.memory, trial.changed, values_in_round(loop, trial.facts));

    ++context_.open_loops;
    Round round = run_round(path);
    --context_.open_loops;

    // The decisions include those outside the loop, which may never end for the other pixels.
    ir::Value again = builder_.boolean(trial.facts.kind == LoopFacts::Kind::counted);
    if (round.repeating && trial.facts.kind != LoopFacts::Kind::counted) {
      again = all_hold(builder_, round.repeating->decisions);
    }
    const bool leaves = !round.leaving.empty();
    Paths returning = round.returning;
    const Path end = join(builder_, all_of(std::move(round)));
    const ir::Values next = with_outcome(read(end.memory, trial.changed), std::move(returning));
    ir::Values after = builder_.end_loop(loop, next, again);
    for (std::size_t i = 0; i < next.size(); ++i) {
      if (next[i].constant()) after[i] = next[i];
    }

    write(path.memory, trial.changed, after);
    leave_rolled(std::move(path), std::span(after).subspan(trial.changed.size()), leaves);
  }

  void leave_rolled(Path path, std::span<const ir::Value> outcome, bool leaves) {
    const ir::Value returned = leaves ? outcome[0] : builder_.boolean(true);
    if (auto left = follow(path, {returned, false})) leaving_.push_back(std::move(*left));
    if (auto gone = follow(std::move(path), {returned, true})) {
      gone->memory.write(context_.discarded)[0] = outcome[1];
      gone->passed.assign(outcome.begin() + 2, outcome.end());
      returning_.push_back(std::move(*gone));
    }
  }

  Context& context_;
  ir::Builder& builder_;
  const Function& function_;
  int header_;
  int merge_;
  int body_;
  int line_;
  Paths leaving_;
  Paths returning_;
};

}  // namespace

void run_loop(Context& context, const Function& function, int header, Path entry,
              Waiting& waiting) {
  LoopRunner(context, function, header).run(std::move(entry), waiting);
}

}  // namespace gaso::shader

#include "filters/resampling_pass.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;
using Sums = std::function<Values(StageBuilder&, StageId)>;

constexpr int most_whole_taps = 160;
// More than these are added in parts, since rounding errors would otherwise show.
constexpr int most_taps_in_turn = 512;
// A GPU loads this many entries of a table, or floats of a row, at once.
constexpr int quad = 4;

int outputs_of(const Resampling& plan) { return static_cast<int>(plan.first.size()); }

// The weight of any input in any output. Beyond the taps it is 0; or, since 0 times an infinite
// sample is NaN, it is marked as absent by being NaN itself.
float weight_at(const Resampling& plan, Samples samples, int output, int input) {
  if (output >= outputs_of(plan)) return 0;
  const int tap = input - plan.first[output];
  if (tap < 0 || tap >= plan.taps) return samples == Samples::floats ? NAN : 0;
  return plan.weights[static_cast<std::size_t>(tap) * outputs_of(plan) + output];
}

// The taps of a sum, which are added one after another. So its bits are the same whether they are
// written out, as one round, or are a loop over several rounds.
struct Rounds {
  // A loop takes `step` taps in each round.
  Rounds(int least_taps, bool rolled, int step)
      : is_loop(rolled),
        taps(rolled ? step : least_taps),
        count(rolled ? ceil_div(least_taps, step) : 1) {}

  Value last(StageBuilder& stage) const {
    return is_loop ? stage.argument(ir::Type::i32, count - 1, {0, 2 * most_taps_in_turn})
                   : stage.integer(0);
  }

  Values add(StageBuilder& stage, const Values& zeros, const ir::Builder::Step& round) const {
    return is_loop ? stage.repeat_until(last(stage), zeros, round) : round(last(stage), zeros);
  }

  bool is_loop;
  int taps;
  int count;
};

// The sum of `taps`, of which up to `absent` at each end are marked.
Values weighted_in_turn(StageBuilder& stage, StageId from, const Rounds& rounds, int absent,
                        const std::function<std::pair<Values, Value>(Value round, int k)>& tap) {
  // The one zero that changes no product.
  const Values zeros(stage.pixel(from).size(), stage.real(-0.0F));
  return rounds.add(stage, zeros, [&](Value round, Values sums) {
    for (int k = 0; k < rounds.taps; ++k) {
      const auto [pixel, weight] = tap(round, k);
      for (std::size_t c = 0; c < pixel.size(); ++c) {
        const Value added = fma(pixel[c], weight, sums[c]);
        const bool is_marked = k < absent || k >= rounds.taps - absent;
        sums[c] = is_marked ? select(equal(weight, weight), added, sums[c]) : added;
      }
    }
    return sums;
  });
}

Sums plain_sums(int axis, const Resampling& plan, bool rolled) {
  return [axis, rolled, outputs = outputs_of(plan), taps = plan.taps,
          firsts = ir::Table::of(plan.first),
          weights = ir::Table::of(plan.weights)](StageBuilder& stage, StageId from) {
    const Value x = stage.x();
    const Value y = stage.y();
    const Value output = axis == 0 ? x : y;
    const Value first = stage.table(firsts, output);
    const auto tap = [&](Value k, int /*in_round*/) {
      const Value input = first + k;
      const Value weight = stage.table(weights, k * stage.extent(axis, outputs) + output);
      return std::pair{
          stage.pixel(from, axis == 0 ? input : x, axis == 0 ? y : input, Border::inside), weight};
    };
    if (rolled) return weighted_in_turn(stage, from, {taps, true, 1}, 0, tap);
    return sum_of_taps(stage, taps, [&](Value k) {
      const auto [pixel, weight] = tap(k, 0);
      return Tap{pixel, [found = weight](ir::Type) { return found; }};
    });
  };
}

// How many taps at each end of a round may be absent, once a window has been widened.
int absent_taps(const Resampling& plan, const Rounds& rounds, Samples samples) {
  if (samples != Samples::floats) return 0;
  return rounds.is_loop ? rounds.taps : rounds.taps - plan.taps;
}

// Windows widened to whole, aligned quads. Scattered single floats would collide in the banks of
// shared memory.
Sums aligned_sums_across(const Resampling& plan, Samples samples, bool rolled) {
  const int outputs = outputs_of(plan);
  std::vector<std::int32_t> first;
  int taps = 0;
  for (const int input : plan.first) {
    first.push_back(round_down(input, quad));
    taps = std::max(taps, round_up(input % quad + plan.taps, quad));
  }
  std::vector<float> weights;
  for (int tap = 0; tap < taps; tap += quad) {
    for (int x = 0; x < outputs; ++x) {
      for (int k = tap; k < tap + quad; ++k)
        weights.push_back(weight_at(plan, samples, x, first[x] + k));
    }
  }
  const Rounds rounds(taps, rolled, quad);
  return
      [outputs, rounds, absent = absent_taps(plan, rounds, samples), firsts = ir::Table::of(first),
       table = ir::Table::of(weights)](StageBuilder& stage, StageId from) {
        const Value x = stage.x();
        const Value left = stage.table(firsts, x);
        return weighted_in_turn(stage, from, rounds, absent, [&](Value round, int k) {
          const int quads = k / quad;
          const Value entry = (stage.extent(0, outputs) * (round + quads) + x) * quad + k % quad;
          const Values pixel = stage.pixel(from, left + round * quad + k, stage.y(), Border::clamp);
          return std::pair{pixel, stage.table(table, entry)};
        });
      };
}

// Windows widened so that each `rows` outputs have the same one, which a thread then loads once.
struct SharedWindows {
  int rows = 1;
  int taps = 0;
  std::vector<std::int32_t> first;

  // The taps are a multiple of `step`.
  SharedWindows(const Resampling& plan, int inputs, int block, int step = 2) : rows(block) {
    for (int y = 0; y < outputs_of(plan); y += rows) {
      const int last = std::min(y + rows, outputs_of(plan)) - 1;
      first.push_back(plan.first[y]);
      taps = std::max(taps, round_up(plan.first[last] - plan.first[y] + plan.taps, step));
    }
    for (int& row : first) row = std::min(row, inputs - taps);
  }

  // Loading and unpacking a row takes about twice as long as adding it to one sum.
  double cost() const { return taps * (1 + 2.0 / rows); }
};

SharedWindows best_windows(const Resampling& plan, int inputs) {
  SharedWindows best(plan, inputs, 1);
  for (const int rows : {2, 4}) {
    SharedWindows other(plan, inputs, rows);
    if (other.taps <= longest_written_line && other.cost() < best.cost()) best = std::move(other);
  }
  return best;
}

// Two whole weights share an entry of their table.
int taps_in_an_entry(Samples samples) { return samples == Samples::bytes ? 2 : 1; }

Sums shared_sums_down(const Resampling& plan, const SharedWindows& windows, Samples samples,
                      bool rolled) {
  const bool whole = samples == Samples::bytes;
  const int taps_per_entry = taps_in_an_entry(samples);
  const Rounds rounds(windows.taps, rolled, quad * taps_per_entry);
  const int entries = round_up(rounds.taps / taps_per_entry, quad);  // In a round.
  std::vector<float> weights;
  for (int y = 0; y < std::ssize(windows.first) * windows.rows; ++y) {
    for (int k = 0; k < rounds.count * entries * taps_per_entry; ++k) {
      weights.push_back(weight_at(plan, samples, y, windows.first[y / windows.rows] + k));
    }
  }
  std::vector<std::int32_t> pairs;
  for (std::size_t k = 0; whole && k < weights.size(); k += 2) {
    pairs.push_back(static_cast<int>(weights[k + 1]) * 65536 +
                    (static_cast<int>(weights[k]) & 65535));
  }
  return [whole, rounds, entries, absent = absent_taps(plan, rounds, samples), rows = windows.rows,
          firsts = ir::Table::of(windows.first),
          table = whole ? ir::Table::of(pairs) : ir::Table::of(weights)](StageBuilder& stage,
                                                                         StageId from) {
    const Value y = stage.y();
    const Value top = stage.table(firsts, floor_div(y, rows));
    const Value earlier_rounds = y * (rounds.last(stage) + 1);
    const auto row = [&](Value round, int k) {
      return stage.pixel(from, stage.x(), top + round * rounds.taps + k, Border::inside);
    };
    const auto entry = [&](Value round, int k) {
      return stage.table(table, (earlier_rounds + round) * entries + k);
    };
    if (!whole) {
      return weighted_in_turn(stage, from, rounds, absent, [&](Value round, int k) {
        return std::pair{row(round, k), entry(round, k)};
      });
    }
    const Values zeros(stage.pixel(from).size(), stage.integer(0));
    Values totals = rounds.add(stage, zeros, [&](Value round, Values sums) {
      for (int k = 0; k < rounds.taps; k += 2) {
        const Values upper = row(round, k);
        const Values lower = row(round, k + 1);
        for (std::size_t c = 0; c < sums.size(); ++c) {
          const Value both = stage.make({.op = ir::Op::permute,
                                         .immediate = 0x40,
                                         .args = {upper[c].id, lower[c].id, ir::none}});
          sums[c] = stage.apply(ir::Op::dot_pair, entry(round, k / 2), both, sums[c]);
        }
      }
      return sums;
    });
    std::ranges::transform(totals, totals.begin(), ir::to_float);
    return totals;
  };
}

// The least common denominator of one output's weights, or 1 if they are not simple fractions.
int denominator_of(const Resampling& plan, std::size_t output) {
  constexpr int largest = 128;
  for (int denominator = 1; denominator <= largest; ++denominator) {
    bool is_common = true;
    for (std::size_t at = output; is_common && at < plan.weights.size(); at += plan.first.size()) {
      const double numerator = double{plan.weights[at]} * denominator;
      is_common = std::abs(numerator - std::round(numerator)) < 2e-5;
    }
    if (is_common) return denominator;
  }
  return 1;
}

// A little under `most`, and a multiple of the commonest denominators. Simple fractions give many
// true halves, which would round down as often as up if the weights were not exact.
int exact_total(const Resampling& plan, int most) {
  std::map<int, int> counts;
  for (std::size_t output = 0; output < plan.first.size(); ++output) {
    ++counts[denominator_of(plan, output)];
  }
  std::multimap<int, int, std::greater<>> by_count;
  for (const auto& [denominator, count] : counts) by_count.emplace(count, denominator);
  int common = 1;
  for (const auto& [count, denominator] : by_count) {
    if (std::lcm(common, denominator) <= most / 8) common = std::lcm(common, denominator);
  }
  return round_down(most, common);
}

}  // namespace

std::optional<double> make_weights_whole(Resampling& plan) {
  if (plan.taps > most_whole_taps) return {};
  // No resampling kernel's weights come to 2 without their signs, so a sum stays below 2^24.
  const double total =
      exact_total(plan, std::ranges::max(plan.weights) < 0.999 ? 1 << 15 : 1 << 14);
  const std::size_t outputs = plan.first.size();
  for (std::size_t output = 0; output < outputs; ++output) {
    double sum = 0;
    for (std::size_t at = output; at < plan.weights.size(); at += outputs) {
      const double before = std::round(sum * total);
      sum += plan.weights[at];
      plan.weights[at] = static_cast<float>(std::round(sum * total) - before);
    }
  }
  return total;
}

SumPass resampling_pass(std::string name, int axis, int inputs, Size size, const Resampling& plan,
                        Samples samples, bool general) {
  const bool whole = samples == Samples::bytes;  // Then any order gives the same sum.
  const bool in_turn = plan.taps <= most_taps_in_turn;
  const bool rolled = in_turn && (general || (!whole && plan.taps > longest_written_line));
  SumPass pass{std::move(name), size, plain_sums(axis, plan, rolled)};
  if (!in_turn) return pass;
  if (axis == 0) {
    const bool shrinks = 2 * inputs >= 3 * outputs_of(plan) && plan.taps >= quad;
    if (rolled || shrinks) pass.gpu_sums = aligned_sums_across(plan, samples, rolled);
    return pass;
  }
  const SharedWindows windows =
      rolled ? SharedWindows(plan, inputs, 2, quad * taps_in_an_entry(samples))
             : best_windows(plan, inputs);
  if (windows.taps <= inputs) {
    pass.gpu_sums = shared_sums_down(plan, windows, samples, rolled);
    pass.gpu_reads_samples = whole;
  }
  return pass;
}

}  // namespace gaso::filters

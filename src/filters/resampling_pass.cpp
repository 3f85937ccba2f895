#include "filters/resampling_pass.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"
#include "filters/periodic_pass.hpp"
#include "graph/weight_tables.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;
using Sums = std::function<Values(StageBuilder&, StageId)>;

using tasks::WeightTable;
using Order = WeightTable::Order;

// More than these are added in parts, since rounding errors would otherwise show.
constexpr int most_taps_in_turn = 512;
// A GPU loads this many entries of a table, or floats of a row, at once.
constexpr int quad = WeightTable::quad;

// The taps of a sum, which are added one after another. So its bits are the same whether they are
// written out, as one round, or are a loop over several rounds.
struct Rounds {
  // A loop takes `step` taps in each round. `layout` is given the resampling.
  Rounds(graph::Graph& graph, const Stretch& stretch, bool rolled, int step,
         const std::function<WeightTable(const Resampling&)>& layout)
      : tables(graph::weight_tables(
            graph, stretch.from, stretch.to, step,
            [layout, resampling = stretch.resampling](int from, int to) {
              return layout(resampling(from, to));
            },
            stretch.enlarges)),
        is_loop(rolled),
        taps(rolled ? step : tables.example.span) {}

  Value last(StageBuilder& stage) const {
    return is_loop ? stage.argument(
                         ir::Type::i32, tables.rounds,
                         {0, tables.example.resampling.is_pillows != 0 ? 1.0 * max_extent
                                                                       : 2.0 * most_taps_in_turn})
                   : stage.integer(0);
  }

  Values add(StageBuilder& stage, const Values& zeros, const ir::Builder::Step& round) const {
    return is_loop ? stage.repeat_until(last(stage), zeros, round) : round(last(stage), zeros);
  }

  // How many taps at each end of a round may be absent, once a window has been widened.
  int absent() const {
    if (tables.example.marks_absent == 0) return 0;
    return is_loop ? taps : taps - tables.example.resampling.taps;
  }

  graph::WeightTables tables;
  bool is_loop;
  int taps;
};

Values weighted_in_turn(StageBuilder& stage, StageId from, const Rounds& rounds,
                        const std::function<std::pair<Values, Value>(Value round, int k)>& tap) {
  const int absent = rounds.absent();
  const bool are_whole = rounds.tables.weights->type == ir::Type::i32;
  // That float is the one zero that changes no product.
  const Values zeros(stage.pixel(from).size(), are_whole ? stage.integer(0) : stage.real(-0.0F));
  return rounds.add(stage, zeros, [&](Value round, Values sums) {
    for (int k = 0; k < rounds.taps; ++k) {
      const auto [pixel, weight] = tap(round, k);
      for (std::size_t c = 0; c < pixel.size(); ++c) {
        const Value added =
            are_whole ? pixel[c] * weight + sums[c] : fma(pixel[c], weight, sums[c]);
        const bool is_marked = k < absent || k >= rounds.taps - absent;
        sums[c] = is_marked ? select(equal(weight, weight), added, sums[c]) : added;
      }
    }
    return sums;
  });
}

// A loop takes `step` taps in each round. More than one make windows longer, with weights of 0, and
// the input must be as long as that.
Sums plain_sums(graph::Graph& graph, int axis, const Stretch& stretch, const graph::Number& outputs,
                bool rolled, int step) {
  const Rounds rounds(graph, stretch, rolled, step, [step](const Resampling& plan) {
    return WeightTable{plan, Order::by_tap, 1, round_up(plan.taps, step)};
  });
  return [axis, rounds, outputs, step](StageBuilder& stage, StageId from) {
    const Value x = stage.x();
    const Value y = stage.y();
    const Value output = axis == 0 ? x : y;
    const Value first = stage.table(rounds.tables.windows, output);
    const auto tap_at = [&](Value k) {
      const Value input = first + k;
      const Value weight =
          stage.table(rounds.tables.weights, k * length_of(stage, axis, outputs) + output);
      return std::pair{
          stage.pixel(from, axis == 0 ? input : x, axis == 0 ? y : input, Border::inside), weight};
    };
    if (rounds.is_loop || rounds.tables.weights->type == ir::Type::i32)
      return weighted_in_turn(stage, from, rounds,
                              [&](Value round, int k) { return tap_at(round * step + k); });
    return sum_of_taps(stage, rounds.taps, [&](Value k) {
      const auto [pixel, weight] = tap_at(k);
      return Tap{pixel, [found = weight](ir::Type) { return found; }};
    });
  };
}

// Windows widened to whole, aligned quads. Scattered single floats would collide in the banks of
// shared memory.
Sums aligned_sums_across(graph::Graph& graph, const Stretch& stretch, const graph::Number& outputs,
                         Samples samples, bool rolled) {
  const Rounds rounds(
      graph, stretch, rolled, quad, [samples, varies = stretch.varies()](const Resampling& plan) {
        int latest = varies ? quad - 1 : 0;
        for (int x = 0; latest < quad - 1 && x < plan.outputs(); ++x)
          latest = std::max(latest, plan.first(x) % quad);
        return WeightTable{plan, Order::by_quad, 1, round_up(latest + plan.taps, quad),
                           samples == Samples::floats};
      });
  return [outputs, rounds](StageBuilder& stage, StageId from) {
    const Value x = stage.x();
    const Value left = stage.table(rounds.tables.windows, x);
    return weighted_in_turn(stage, from, rounds, [&](Value round, int k) {
      const int quads = k / quad;
      const Value entry = (length_of(stage, 0, outputs) * (round + quads) + x) * quad + k % quad;
      const Values pixel = stage.pixel(from, left + round * quad + k, stage.y(), Border::clamp);
      return std::pair{pixel, stage.table(rounds.tables.weights, entry)};
    });
  };
}

// The taps of windows that are widened so that each `rows` outputs have the same one, which a
// thread then loads once. It is a multiple of `step`.
int shared_span(const Resampling& plan, int rows, int step, bool varies) {
  int apart = varies ? ceil_div((rows - 1) * plan.from, plan.to * plan.parts) : 0;
  for (int y = 0; !varies && y < plan.outputs(); y += rows)
    apart = std::max(apart, plan.first(std::min(y + rows, plan.outputs()) - 1) - plan.first(y));
  return round_up(apart + plan.taps, step);
}

int best_shared_rows(const Resampling& plan) {
  // Loading and unpacking a row takes about twice as long as adding it to one sum.
  const auto cost = [&](int rows) {
    const int span = shared_span(plan, rows, 2, false);
    return rows == 1 || span <= longest_written_line ? span * (1 + 2.0 / rows) : INFINITY;
  };
  return std::ranges::min({1, 2, 4}, {}, cost);
}

Sums shared_sums_down(graph::Graph& graph, const Stretch& stretch, Samples samples, bool rolled,
                      int fixed_taps) {
  const bool whole = samples == Samples::bytes;
  const int taps_per_entry = whole ? 2 : 1;  // Two whole weights share an entry of their table.
  const int step = rolled ? quad * taps_per_entry : std::max(fixed_taps, 2);
  // Windows that do not widen as an image shrinks may lie far apart.
  const int rows = !rolled && fixed_taps == 0         ? best_shared_rows(stretch.example())
                   : stretch.example().antialias != 0 ? 2
                                                      : 1;
  const Rounds rounds(
      graph, stretch, rolled, step, [=, varies = stretch.varies()](const Resampling& plan) {
        return WeightTable{plan, Order::by_output, rows, shared_span(plan, rows, step, varies),
                           samples == Samples::floats};
      });
  const WeightTable& example = rounds.tables.example;
  // A window may be taller than the input.
  const Border border =
      rolled || example.span > example.resampling.inputs() ? Border::clamp : Border::inside;
  const int entries = round_up(rounds.taps / taps_per_entry, quad);  // In a round.
  return [=, firsts = rounds.tables.windows, table = rounds.tables.weights](StageBuilder& stage,
                                                                            StageId from) {
    const Value y = stage.y();
    const Value top = stage.table(firsts, floor_div(y, rows));
    const Value earlier_rounds = y * (rounds.last(stage) + 1);
    const auto row = [&](Value round, int k) {
      return stage.pixel(from, stage.x(), top + round * rounds.taps + k, border);
    };
    const auto entry = [&](Value round, int k) {
      return stage.table(table, (earlier_rounds + round) * entries + k);
    };
    if (!whole) {
      return weighted_in_turn(stage, from, rounds, [&](Value round, int k) {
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

// Its lanes must be shuffled apart to read every few pixels, and together to write several. That
// is quick only for short strides, and with three or more channels only to enlarge by half or more.
bool period_suits_a_cpu(const Resampling& plan, std::size_t channels) {
  return channels <= 2 ? plan.from <= 2 * plan.to : 3 * plan.from <= 2 * plan.to;
}

// A kernel that does not widen has at most so many taps at any size, so its sum needs no loop. 0 if
// that is not so, or the size is known, or a guard is not worth while.
int taps_for_every_size(graph::Graph& graph, const Stretch& stretch, Samples samples) {
  const Resampling plan = stretch.example();
  if (!stretch.varies() || !graph.compiles_quickly() || plan.method == Method::area ||
      plan.is_pillows != 0 || plan.parts > 1 || samples == Samples::floats ||
      (plan.antialias != 0 && !stretch.enlarges)) {
    return 0;
  }
  const int taps = 2 * static_cast<int>(plan.method);  // That is its radius.
  return graph.decide([taps](int from) { return from >= taps; }, stretch.from) != 0 ? taps : 0;
}

}  // namespace

SumPass resampling_pass(graph::Graph& graph, std::string name, int axis, const graph::Extent& size,
                        Stretch stretch, Samples samples) {
  const auto has_few_taps = [resampling = stretch.resampling](int from, int to) {
    return resampling(from, to).taps <= most_taps_in_turn;
  };
  const bool whole = samples == Samples::bytes;  // Then any order gives the same sum.
  const bool in_turn = whole || stretch.example().is_pillows != 0 ||
                       graph.decide(has_few_taps, stretch.from, stretch.to) != 0;
  for (graph::Number* length : {&stretch.from, &stretch.to}) {
    if (!in_turn) *length = {1.0 * graph.fix(*length)};
  }
  const Resampling plan = stretch.example();
  stretch.enlarges = stretch.varies() && graph.compiles_quickly() &&
                     graph.decide(std::less_equal{}, stretch.from, stretch.to) != 0;
  const int fixed_taps = taps_for_every_size(graph, stretch, samples);
  const bool rolled =
      in_turn && fixed_taps == 0 &&
      (stretch.varies() || graph.is_pinned() || (!whole && plan.taps > longest_written_line));
  // Its images are mostly small, so their windows are too short to gain from being widened.
  const bool is_of_a_list = stretch.varies() && graph.input().layout.frames > 1;
  const auto holds_whole_quads = [resampling = stretch.resampling](int from, int to) {
    const Resampling other = resampling(from, to);
    return round_up(other.taps, quad) <= other.inputs();
  };
  // A CPU then loads the taps of a round at once.
  const bool in_quads = rolled && axis == 0 && samples == Samples::finite && !is_of_a_list &&
                        plan.is_pillows == 0 &&
                        (stretch.varies() ? plan.antialias != 0
                                          : plan.inputs() > plan.outputs() && plan.taps > quad) &&
                        graph.decide(holds_whole_quads, stretch.from, stretch.to) != 0;
  SumPass pass{std::move(name), size,
               plain_sums(graph, axis, stretch, size[axis], rolled,
                          in_quads ? quad : std::max(fixed_taps, 1))};
  if (in_turn && axis == 1) {
    pass.gpu_sums = shared_sums_down(graph, stretch, samples, rolled, fixed_taps);
    pass.gpu_reads_samples = whole;
  } else if (fixed_taps > 0) {
    return pass;
  } else if (!is_of_a_list && (rolled || (in_turn && 2 * plan.inputs() >= 3 * plan.outputs() &&
                                          plan.taps >= quad))) {
    pass.gpu_sums = aligned_sums_across(graph, stretch, size[axis], samples, rolled);
  }
  if (axis != 0 || rolled || !in_turn || samples != Samples::finite) return pass;
  if (const auto periodic = periodic_sums_across(plan)) {
    pass.gpu_sums = periodic;
    pass.sums = [periodic, by_table = pass.sums, plan](StageBuilder& stage, StageId from) {
      return (period_suits_a_cpu(plan, stage.pixel(from).size()) ? periodic : by_table)(stage,
                                                                                        from);
    };
  }
  return pass;
}

}  // namespace gaso::filters

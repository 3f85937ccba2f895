#include "filters/periodic_pass.hpp"

#include <bit>
#include <numeric>

#include "base/arithmetic.hpp"
#include "graph/weight_tables.hpp"

namespace gaso::filters {
namespace {

using ir::Value;

constexpr int most_outputs_in_a_period = 4;
constexpr int most_inputs_in_a_period = 8;

// Output x reads `taps` inputs from `(x·inputs + bias) / outputs` on, even beyond the sides.
struct Period {
  int inputs = 1;
  int outputs = 1;
  int bias = 0;
  int taps = 1;

  int first(int x) const { return floor_div(x * inputs + bias, outputs); }
};

// By tap and then by output. Empty if an output has a weight outside its window.
std::vector<float> weights_in_windows(const Resampling& plan, const Period& period) {
  using tasks::WeightTable;
  const std::size_t length = plan.outputs();
  const ir::Table given = graph::made_table({plan, WeightTable::Order::by_tap, 1, plan.taps}, true);
  std::vector<float> weights(length * period.taps);
  for (int x = 0; x < plan.outputs(); ++x) {
    for (int k = 0; k < plan.taps; ++k) {
      const auto weight = std::bit_cast<float>(given.bits[k * length + x]);
      const int tap = plan.first(x) + k - period.first(x);
      if (weight == 0) continue;
      if (tap < 0 || tap >= period.taps) return {};
      weights[tap * length + x] = weight;
    }
  }
  return weights;
}

}  // namespace

decltype(SumPass::sums) periodic_sums_across(const Resampling& plan) {
  const int common = std::gcd(plan.from, plan.to);
  Period period{plan.from / common, plan.to / common, 0, plan.taps};
  if (period.inputs > most_inputs_in_a_period || period.outputs > most_outputs_in_a_period ||
      period.inputs == period.outputs || plan.is_pillows != 0 || plan.total != 0 ||
      plan.stride != 0 || plan.parts != 1 || plan.taps > longest_written_line ||
      plan.inputs() < 4 * (plan.taps + period.inputs)) {
    return nullptr;
  }
  period.bias = static_cast<int>(floor_div<std::int64_t>(
      (plan.first_centre() - plan.reach() + plan.input_length()) * period.outputs,
      plan.input_length()));
  const std::vector<float> weights = weights_in_windows(plan, period);
  if (weights.empty()) return nullptr;
  const int length = plan.outputs();
  const int middle = round_down(length / 2, period.outputs);
  std::vector<float> constants;  // By tap and then by phase.
  for (int k = 0; k < period.taps; ++k) {
    const std::span tap = std::span(weights).subspan(std::size_t{1} * k * length, length);
    constants.insert(constants.end(), &tap[middle], &tap[middle + period.outputs]);
    for (int x = 0; x < length; ++x) {
      const bool is_inside = period.first(x) >= 0 && period.first(x) + period.taps <= plan.inputs();
      if (is_inside && tap[x] != tap[middle + x % period.outputs]) return nullptr;
    }
  }
  return [=, table = ir::Table::of(weights)](graph::StageBuilder& stage, graph::StageId from) {
    const Value x = stage.x();
    const Value phase = x - floor_div(x, period.outputs) * period.outputs;
    const Value first = floor_div(x * period.inputs + period.bias, period.outputs);
    const Value is_inside = (first >= 0) & (first + period.taps <= stage.extent_of(from, 0));
    return sum_of_taps(stage, period.taps, [&](Value k) {
      const float* own = &constants[static_cast<std::size_t>(*k.constant()) * period.outputs];
      Value weight = stage.real(own[0]);
      for (int other = 1; other < period.outputs; ++other)
        weight = select(equal(phase, other), own[other], weight);
      const Value at_a_side = stage.table(table, k * length_of(stage, 0, {1.0 * length}) + x);
      weight = select_within_sides(is_inside, weight, at_a_side);
      return Tap{stage.pixel(from, first + k, stage.y(), ir::Border::clamp),
                 [weight](ir::Type) { return weight; }};
    });
  };
}

}  // namespace gaso::filters

#include "graph/weight_tables.hpp"

#include <algorithm>

namespace gaso::graph {
namespace {

// With bounds that hold at every size.
ir::Table empty_table(const tasks::WeightTable& layout, bool is_weights) {
  using ir::Type;
  if (!is_weights) return {Type::i32, {}, {0, max_extent}};
  if (layout.has_pairs() || layout.resampling.is_pillows != 0)
    return {Type::i32, {}, ir::Interval::of(Type::i32)};
  const double largest = layout.resampling.total != 0 ? 1 << 16 : 4;
  return {
      Type::f32, {}, layout.marks_absent != 0 ? ir::Interval{} : ir::Interval{-largest, largest}};
}

}  // namespace

ir::Table made_table(const tasks::WeightTable& layout, bool is_weights) {
  ir::Table table = empty_table(layout, is_weights);
  if (!is_weights) {
    for (int index = 0; index < layout.windows(); ++index)
      table.bits.push_back(layout.window(index));
    return table;
  }
  table.bits.resize(layout.words());
  for (int output = 0; output < layout.outputs(); ++output) layout.fill(output, table.bits.data());
  table.bits.erase(table.bits.begin(), table.bits.begin() + layout.first_weight());
  return table;
}

WeightTables weight_tables(Graph& graph, const Number& from, const Number& to, int taps_in_a_round,
                           const std::function<tasks::WeightTable(int from, int to)>& layout_for,
                           bool enlarges) {
  const auto compute = [layout_for, taps_in_a_round](auto sides, auto found) {
    const auto layout = layout_for(static_cast<int>(sides[0]), static_cast<int>(sides[1]));
    *std::ranges::copy(std::bit_cast<TableWords>(layout), found.begin()).out =
        (layout.span - 1) / taps_in_a_round;  // NOLINT(bugprone-integer-division)
  };
  const std::vector<Number> numbers =
      graph.add_derived({from, to}, TableWords{}.size() + 1, compute);
  const tasks::WeightTable example = layout_for(from.whole(), to.whole());
  const auto table = [&](bool is_weights) {
    const int slot = numbers[0].slot;
    // The planner looks at an example of the windows.
    ir::Table made =
        slot >= 0 && is_weights ? empty_table(example, true) : made_table(example, is_weights);
    made.slot = slot;
    made.is_weights = is_weights;
    made.skips_none = enlarges && example.order == tasks::WeightTable::Order::by_tap;
    if (example.order == tasks::WeightTable::Order::by_quad)
      made.multiple = tasks::WeightTable::quad;
    return std::make_shared<const ir::Table>(std::move(made));
  };
  return {example, table(false), example.span > 0 ? table(true) : nullptr, numbers.back()};
}

}  // namespace gaso::graph

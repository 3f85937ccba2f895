#include "lower/cpu/turns.hpp"

#include <algorithm>
#include <numeric>

namespace gaso::lower {
namespace {

bool is_one_for_one(const Coordinate& at) {
  return at.regular() && std::abs(at.scale) == 1 && at.divisor == 1;
}

bool reads_one_pixel(const Summary& summary) {
  return summary.accesses.size() == 1 && summary.accesses[0].points == 1;
}

bool keeps_neighbours(const Summary& summary) {
  return reads_one_pixel(summary) &&
         std::ranges::all_of(summary.accesses[0].axes, [](const Access::Axis& axis) {
           return is_one_for_one(axis.coordinate) && !axis.leaves;
         });
}

}  // namespace

bool is_turn(const Analysis& analysis, StageId id) {
  const Summary& summary = analysis.summaries[id];
  if (!analysis.target.has_vector_lanes || !reads_one_pixel(summary) ||
      summary.accesses[0].axes[1].coordinate.regular()) {
    return false;
  }
  const ir::Function& body = *summary.body;
  const ir::Node& load = *std::ranges::find(body.nodes, ir::Op::load, &ir::Node::op);
  return is_one_for_one(coordinate_of(body, load.args[0], 1));
}

std::optional<int> turned_rows(const Analysis& analysis, StageId root,
                               std::span<const StageId> inlined) {
  const auto source_of = [&](StageId id) { return analysis.summaries[id].accesses[0].stage; };
  // Each row of the group has a copy of the code beside the turn.
  constexpr double longest_code = 40;
  double code = 0;
  int turns = 0;
  StageId id = root;
  for (; id == root || std::ranges::count(inlined, id) > 0; id = source_of(id)) {
    const Summary& summary = analysis.summaries[id];
    if (is_turn(analysis, id)) {
      ++turns;
    } else if (code += summary.code; !keeps_neighbours(summary) || code > longest_code) {
      return {};
    }
  }
  if (turns != 1) return {};
  return std::max(4, 16 / std::gcd(analysis.buffers[id].pixel_bytes(), 16));
}

}  // namespace gaso::lower

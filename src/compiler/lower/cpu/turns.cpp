#include "lower/cpu/turns.hpp"

#include <algorithm>
#include <numeric>

namespace gaso::lower {

bool is_turned_in_groups(const Analysis& analysis, StageId root) {
  const Summary& summary = analysis.summaries[root];
  if (!analysis.target.has_vector_lanes || summary.accesses.size() != 1 ||
      summary.accesses[0].points != 1 || summary.accesses[0].axes[1].coordinate.regular()) {
    return false;
  }
  const ir::Function& body = *summary.body;
  const ir::Node& load = *std::ranges::find(body.nodes, ir::Op::load, &ir::Node::op);
  const Coordinate column = coordinate_of(body, load.args[0], 1);
  return column.regular() && std::abs(column.scale) == 1 && column.divisor == 1;
}

int turned_rows(const Buffer& result) {
  return std::max(4, 16 / std::gcd(result.pixel_bytes(), 16));
}

}  // namespace gaso::lower

#include "lower/gpu/row_spacing.hpp"

#include <algorithm>

namespace gaso::lower {

int row_spacing_for(const Analysis& analysis, const KernelSchedule& kernel) {
  constexpr int half_a_warp = 16;
  const PhaseSchedule& phase = kernel.phases.back();
  if (!analysis.target.has_wide_accesses || kernel.phases.size() > 1 || phase.slides ||
      phase.shape.width == 1 || kernel.block.width / phase.shape.width % half_a_warp != 0 ||
      kernel.block.height / phase.shape.height % 2 != 0) {
    return 1;
  }
  bool gathers = false;
  for (const StageId id : phase.stages()) {
    gathers = gathers || !analysis.summaries[id].gathers.empty();
    // Any other read is best along one row, or is shared with the next.
    for (const Access& access : analysis.summaries[id].accesses) {
      const Coordinate& row = access.axes[1].coordinate;
      const bool is_own_pixel = row.fixed() && std::ranges::count(phase.inlined, access.stage) > 0;
      if (!is_own_pixel && (row.kind != Coordinate::Kind::unknown || row.divisor != 1)) return 1;
    }
  }
  return gathers ? 2 : 1;
}

}  // namespace gaso::lower

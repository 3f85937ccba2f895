#include "lower/regions.hpp"

#include <algorithm>
#include <map>

#include "base/arithmetic.hpp"
#include "lower/whole_rows.hpp"

namespace gaso::lower {
namespace {

void include(Regions& regions, StageId stage, Span span) {
  Span& known = regions.try_emplace(stage, span).first->second;
  known = {std::min(known.begin, span.begin), std::max(known.end, span.end)};
}

Span read_by(const Access& access, int axis, Span span, int extent, Edges edges) {
  const Coordinate& coordinate = access.axes[axis].coordinate;
  if (coordinate.kind == Coordinate::Kind::unknown) return {0, extent};
  const Reach reach = coordinate.reach(span);
  if (edges == Edges::applied) return after_border(reach, access.border, extent);
  return {static_cast<int>(reach.low), static_cast<int>(reach.high) + 1};
}

void trace_block(const Analysis& analysis, Kernel& kernel, int axis, int block) {
  const int length = along(kernel.block, axis);
  Regions tiles{{kernel.result().stage, {block * length, (block + 1) * length}}};
  for (auto phase = kernel.phases.rbegin(); phase != kernel.phases.rend(); ++phase) {
    const Buffer& buffer = kernel.buffers[phase->buffer];
    // Whole groups, so that only blocks at the image's sides have a margin.
    const int period = axis == 0 ? phase->shape.width : phase->row_period;
    Span span = tiles.at(buffer.stage);
    span.begin = round_down(span.begin, period);
    span.end =
        std::min(axis == 0 ? round_up(span.end, period) : span.end, along(buffer.size, axis));
    if (buffer.home == Buffer::Home::tile)
      (axis == 0 ? phase->columns : phase->rows).push_back(span);
    if (&*phase == &kernel.phases.front()) return;  // It reads no tile.
    for (const auto& [id, read] : region_required(analysis, kernel, *phase, axis, span)) {
      include(tiles, id, read);
    }
  }
}

}  // namespace

Regions region_required(const Analysis& analysis, Regions wanted, int axis,
                        const VisitRegion& visit, Edges edges) {
  // Producers come earlier in a graph, so the loop reaches those that it adds.
  for (auto& [id, needed] : wanted) {
    if (!visit(id, needed)) continue;
    for (const Access& access : analysis.summaries[id].accesses) {
      const int extent = along(analysis.graph[access.stage].size, axis);
      include(wanted, access.stage, read_by(access, axis, needed, extent, edges));
    }
  }
  return wanted;
}

Regions region_required(const Analysis& analysis, const Kernel& kernel, const Phase& phase,
                        int axis, Span wanted) {
  const StageId root = kernel.buffers[phase.buffer].stage;
  return region_required(analysis, {{root, wanted}}, axis, [&](StageId id, Span& /*needed*/) {
    return id == root || std::ranges::count(phase.inlined, id) > 0;
  });
}

void find_regions(const Analysis& analysis, Kernel& kernel) {
  const Size size = kernel.result().size;
  kernel.grid = {ceil_div(size.width, kernel.block.width),
                 ceil_div(size.height, kernel.block.height)};
  if (kernel.phases.back().slides) ++kernel.grid.width;  // For the margin.
  if (kernel.phases.size() == 1) return;
  pass_row_widths(analysis, kernel);
  for (int axis = 0; axis < 2; ++axis) {
    for (int block = 0; block < along(kernel.grid, axis); ++block) {
      trace_block(analysis, kernel, axis, block);
    }
  }
}

}  // namespace gaso::lower

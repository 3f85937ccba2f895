#include "lower/regions.hpp"

#include <algorithm>
#include <map>

#include "base/arithmetic.hpp"
#include "lower/whole_rows.hpp"

namespace gaso::lower {
namespace {

// Consumers first.
using NeededSpans = std::map<StageId, Span, std::greater<>>;

void include(NeededSpans& needs, StageId stage, Span span) {
  Span& known = needs.try_emplace(stage, span).first->second;
  known = {std::min(known.begin, span.begin), std::max(known.end, span.end)};
}

// Adds to `tiles` what the phase reads in order to compute `span` of its stage.
void trace(const Analysis& analysis, const Kernel& kernel, const Phase& phase, int axis, Span span,
           NeededSpans& tiles) {
  NeededSpans computed{{kernel.buffers[phase.buffer].stage, span}};
  for (const auto& [id, needed] : computed) {
    for (const Access& access : analysis.summaries[id].accesses) {
      const Coordinate& coordinate = access.axes[axis].coordinate;
      const int extent = along(analysis.graph[access.stage].size, axis);
      const Span read = coordinate.kind == Coordinate::Kind::unknown
                            ? Span{0, extent}
                            : after_border(coordinate.reach(needed), access.border, extent);
      const bool inlined = std::ranges::count(phase.inlined, access.stage) > 0;
      include(inlined ? computed : tiles, access.stage, read);
    }
  }
}

void trace_block(const Analysis& analysis, Kernel& kernel, int axis, int block) {
  const int length = along(kernel.block, axis);
  NeededSpans tiles{{kernel.result().stage, {block * length, (block + 1) * length}}};
  for (auto phase = kernel.phases.rbegin(); phase != kernel.phases.rend(); ++phase) {
    const Buffer& buffer = kernel.buffers[phase->buffer];
    // Whole groups, so that only blocks at the image's sides have a rim.
    const int period = axis == 0 ? phase->shape.width : phase->row_period;
    Span span = tiles.at(buffer.stage);
    span.begin = round_down(span.begin, period);
    span.end =
        std::min(axis == 0 ? round_up(span.end, period) : span.end, along(buffer.size, axis));
    if (buffer.home == Buffer::Home::tile)
      (axis == 0 ? phase->columns : phase->rows).push_back(span);
    trace(analysis, kernel, *phase, axis, span, tiles);
  }
}

}  // namespace

void find_regions(const Analysis& analysis, Kernel& kernel) {
  const Size size = kernel.result().size;
  kernel.grid = {ceil_div(size.width, kernel.block.width),
                 ceil_div(size.height, kernel.block.height)};
  if (kernel.phases.back().walks) ++kernel.grid.width;  // For the rim.
  if (kernel.phases.size() == 1) return;
  pass_row_widths(analysis, kernel);
  for (int axis = 0; axis < 2; ++axis) {
    for (int block = 0; block < along(kernel.grid, axis); ++block) {
      trace_block(analysis, kernel, axis, block);
    }
  }
}

}  // namespace gaso::lower

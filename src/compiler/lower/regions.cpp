#include "lower/regions.hpp"

#include <algorithm>
#include <map>

#include "base/arithmetic.hpp"

namespace gaso::lower {
namespace {

void include(Regions& regions, StageId stage, Span span) {
  Span& known = regions.try_emplace(stage, span).first->second;
  known = {std::min(known.begin, span.begin), std::max(known.end, span.end)};
}

Span read_by(const Access& access, int axis, Span span, int extent, Edges edges,
             graph::Slots slots) {
  const Coordinate& coordinate = access.axes[axis].coordinate;
  if (coordinate.kind == Coordinate::Kind::unknown) return {0, extent};
  const Reach reach = coordinate.reach(span, slots);
  if (edges == Edges::applied) return after_border(reach, access.border, extent);
  return {static_cast<int>(reach.low), static_cast<int>(reach.high) + 1};
}

Regions phase_reads(const Shapes& shapes, StageId result, const Phase& phase, int axis, Span span,
                    std::pmr::memory_resource* memory, Edges edges = Edges::applied) {
  const auto is_computed = [&](StageId id, Span& /*needed*/) {
    return id == result || std::ranges::count(phase.inlined, id) > 0;
  };
  return region_required(shapes, Regions({{result, span}}, memory), axis, is_computed, edges);
}

// A call should not allocate, and a few dozen stages fit in this.
using Room = std::array<std::byte, 8192>;

void find_halo_columns(const Shapes& shapes, std::span<const Buffer> buffers, Phase& phase) {
  if (phase.halo_copies.empty()) return;
  Room room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  const Regions read =
      phase_reads(shapes, buffers[phase.buffer].stage, phase, 0, {0, 1}, &memory, Edges::ignored);
  for (HaloCopy& halo : phase.halo_copies) {
    const Span columns = read.at(buffers[halo.buffer].stage);
    halo.left = columns.begin;
    halo.right = columns.end - 1;
  }
}

void trace_block(const Shapes& shapes, Kernel& kernel, int axis, int block) {
  const int length = kernel.block[axis];
  Room room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  Regions tiles({{kernel.result().stage, {block * length, (block + 1) * length}}}, &memory);
  for (auto phase = kernel.phases.rbegin(); phase != kernel.phases.rend(); ++phase) {
    const Buffer& buffer = kernel.buffers[phase->buffer];
    // Whole groups, so that only blocks at the image's sides have a margin.
    const int period = axis == 0 ? phase->shape.width : phase->row_period;
    Span span = tiles.at(buffer.stage);
    span.begin = round_down(span.begin, period);
    span.end = std::min(axis == 0 ? round_up(span.end, period) : span.end, buffer.size[axis]);
    if (buffer.home == Buffer::Home::tile)
      (axis == 0 ? phase->columns : phase->rows).push_back(span);
    const bool reads_tiles = &*phase != &kernel.phases.front();
    if (!reads_tiles && (axis == 0 || phase->halo_copies.empty())) return;
    const Regions read = phase_reads(shapes, buffer.stage, *phase, axis, span, &memory);
    for (const auto& [id, needed] : read) include(tiles, id, needed);
    for (HaloCopy& halo : phase->halo_copies) {
      if (axis == 1) halo.rows.push_back(read.at(kernel.buffers[halo.buffer].stage));
    }
  }
}

}  // namespace

Regions region_required(const Shapes& shapes, Regions wanted, int axis, const VisitRegion& visit,
                        Edges edges) {
  // Producers come earlier in a graph, so the loop reaches those that it adds.
  for (auto& [id, needed] : wanted) {
    if (!visit(id, needed)) continue;
    for (const Access& access : shapes.dependences.accesses[id]) {
      const int extent =
          static_cast<int>(shapes.slots[shapes.dependences.extents[access.stage][axis]]);
      include(wanted, access.stage, read_by(access, axis, needed, extent, edges, shapes.slots));
    }
  }
  return wanted;
}

Regions kernel_reads(const Shapes& shapes, const Kernel& kernel, int axis, Span span,
                     std::pmr::memory_resource* memory) {
  Regions read(memory);
  if (kernel.task || kernel.external) {
    for (const Buffer& buffer : kernel.buffers) read[buffer.stage] = {0, buffer.size[axis]};
    return read;
  }
  const int length = kernel.block[axis];
  for (const Phase& phase : kernel.phases) {
    const Buffer& buffer = kernel.buffers[phase.buffer];
    Span computed{round_down(span.begin, axis == 0 ? 1 : phase.row_period), span.end};
    if (buffer.home == Buffer::Home::tile) {
      computed = {};
      for (int block = span.begin / length; block * length < span.end; ++block)
        widen_to(computed, (axis == 0 ? phase.columns : phase.rows)[block]);
    }
    for (const auto& [id, needed] :
         phase_reads(shapes, buffer.stage, phase, axis, computed, memory))
      widen_to(read[id], needed);
  }
  return read;
}

std::array<Span, 2> input_required(const Plan& plan, graph::Slots slots) {
  const auto along_axis = [&](int axis) {
    Regions wanted;
    for (const Kernel& kernel : plan.kernels) {
      const Buffer& result = kernel.result();
      if (result.home == Buffer::Home::output)
        wanted[result.stage] = {0, slots[result.extent][axis]};
    }
    const Regions read = region_required({*plan.dependences, slots}, std::move(wanted), axis,
                                         [](StageId, Span&) { return true; });
    return read.contains(0) ? read.at(0) : Span{0, 1};
  };
  return {along_axis(0), along_axis(1)};
}

void find_regions(const Shapes& shapes, Kernel& kernel) {
  if (kernel.phases.size() == 1 && kernel.phases[0].halo_copies.empty()) return;
  for (Phase& phase : kernel.phases) {
    phase.columns.clear();
    phase.rows.clear();
    for (HaloCopy& halo : phase.halo_copies) halo.rows.clear();
    find_halo_columns(shapes, kernel.buffers, phase);
  }
  for (int axis = 0; axis < 2; ++axis) {
    for (int block = 0; block < kernel.grid[axis]; ++block) {
      trace_block(shapes, kernel, axis, block);
    }
  }
}

}  // namespace gaso::lower

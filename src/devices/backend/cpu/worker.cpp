#include "backend/cpu/worker.hpp"

#include <algorithm>

#include "backend/cpu/halo_copy.hpp"
#include "base/arithmetic.hpp"
#include "lower/runaway.hpp"

namespace gaso::cpu {
namespace {

using lower::Buffer;
using lower::Span;

// Code that gathers from many rows, and cannot prefetch them as a warp does, goes down in strips so
// that their lines stay in the cache. Rows a multiple of a page apart all compete for one set of
// it, so fewer of those fit.
int gathering_strip(const HostPlane& source, const Buffer& result) {
  const bool compete = source.row_stride % 4096 == 0;
  return compete ? std::clamp(64 / result.pixel_bytes(), 16, 64) : 64;
}

Span block_span(int block, int length, int extent) {
  return {block * length, std::min((block + 1) * length, extent)};
}

}  // namespace

void Room::include(const CompiledKernel& compiled, const lower::Kernel& bound) {
  tile_bytes = std::max(tile_bytes, bound.tile_bytes);
  for (std::size_t index = 0; index < bound.phases.size(); ++index) {
    const lower::Phase& phase = bound.phases[index];
    const int margin = bound.buffers[phase.buffer].size.width - phase.interior.size();
    std::int64_t bytes = 0;
    for (const lower::HaloCopy& halo : phase.halo_copies) {
      bytes += cpu::halo_copy_bytes(halo, bound.buffers[halo.buffer],
                                    margin + compiled.phases[index].lanes);
    }
    halo_copy_bytes = std::max(halo_copy_bytes, bytes);
  }
}

Worker::Worker(std::span<const CompiledKernel> kernels) {
  Room room;
  for (const CompiledKernel& compiled : kernels) {
    const lower::Kernel& kernel = *compiled.kernel;
    if (!kernel.varies) room.include(compiled, kernel);
    planes_.resize(std::max<std::size_t>(planes_.size(), kernel.plane_count()));
    tables_.resize(std::max(tables_.size(), kernel.tables.size()));
  }
  margin_planes_ = planes_;
  make(room);
}

void Worker::make(const Room& room) {
  scratch_.of(room.tile_bytes + 2 * tile_margin);
  halo_copies_.of(room.halo_copy_bytes + 1);
}

void Worker::bind_images(const CompiledKernel& compiled, const lower::Arguments& arguments,
                         int frame) {
  const lower::Kernel& kernel = *arguments.kernel;
  has_words_ = is_near_ = true;
  for (const Buffer& buffer : kernel.buffers) {
    if (buffer.home == Buffer::Home::tile) continue;
    const Size size = buffer.size;
    const Span rows = arguments.held_rows.empty()
                          ? Span{0, size.height}
                          : arguments.held_rows[&buffer - kernel.buffers.data()];
    const int last_word = size.width * buffer.pixel_bytes() - 4;
    has_words_ =
        has_words_ && (last_word >= 0 || !compiled.read_by_lanes[&buffer - kernel.buffers.data()]);
    for (int index = 0; index < buffer.plane_count(); ++index) {
      const lower::Plane plane = arguments.plane_of(buffer, index, frame);
      planes_[buffer.first_plane + index] = {reinterpret_cast<std::uintptr_t>(plane.data),
                                             plane.row_stride, rows.begin, rows.end - 1, last_word};
      is_near_ = is_near_ && std::abs(plane.row_stride) * rows.size() < INT32_MAX;
    }
  }
}

void Worker::bind_tile(const Buffer& tile, Span columns, Span rows) {
  const std::int64_t first_column = round_down(columns.begin, lower::column_alignment(tile));
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(scratch_.data()) + tile_margin +
                                tile.offset - rows.begin * tile.row_stride -
                                first_column * tile.pixel_bytes();
  for (int plane = 0; plane < tile.plane_count(); ++plane) {
    planes_[tile.first_plane + plane] = {origin + plane * tile.plane_stride, tile.row_stride,
                                         rows.begin, rows.end - 1, INT32_MAX};
  }
}

void Worker::run_block(const CompiledKernel& compiled, const lower::Arguments& arguments,
                       std::int64_t block) {
  const lower::Kernel& kernel = *arguments.kernel;
  const Span across = arguments.blocks(0);
  const Span down = arguments.blocks(1);
  const int column = across.begin + static_cast<int>(block % across.size());
  const int row = down.begin + static_cast<int>(block / across.size() % down.size());
  const int frame = static_cast<int>(block / across.size() / down.size());
  bind_images(compiled, arguments, frame);
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) {
    tables_[index] = arguments.entries_of(index).data();
  }

  for (std::size_t index = 0; index < kernel.phases.size(); ++index) {
    const lower::Phase& phase = kernel.phases[index];
    const Buffer& buffer = kernel.buffers[phase.buffer];
    const bool is_tile = buffer.home == Buffer::Home::tile;
    const Span columns =
        is_tile ? phase.columns[column] : block_span(column, kernel.block.width, buffer.size.width);
    const Span rows =
        is_tile ? phase.rows[row] : block_span(row, kernel.block.height, buffer.size.height);
    if (is_tile) bind_tile(buffer, columns, rows);

    const auto call_on = [&](Span some) {
      return [&, some](RoutineFunction routine, const HostPlane* planes, Span span) {
        if (!span.empty() && !some.empty() &&
            routine(planes, arguments.uniforms.data(), tables_.data(), span.begin, span.end,
                    some.begin, some.end) != 0) {
          lower::reject_runaway(kernel);
        }
      };
    };
    const int grouped =
        rows.end - (phase.needs_whole_groups ? rows.size() % phase.shape.height : 0);
    run_phase(kernel, phase, compiled.phases[index], columns, row, call_on({rows.begin, grouped}));
    call_on({grouped, rows.end})(compiled.phases[index].routines.pixel, planes_.data(), columns);
  }
}

template <class Call>
void Worker::run_phase(const lower::Kernel& kernel, const lower::Phase& phase,
                       const CompiledPhase& compiled, Span columns, int block_row,
                       const Call& call) {
  const Routines& routines = compiled.routines;
  const int width = phase.shape.width;
  const int samples = phase.channelwise ? kernel.buffers[phase.buffer].places[0].step : 1;
  const int least = ceil_div(compiled.lanes, samples);  // Groups that fill a vector.
  if (columns.size() < least || !has_words_ || (compiled.gathers_rows && !is_near_)) {
    return call(routines.pixel, planes_.data(), columns);
  }
  const auto run_margin = [&](Span margin) {
    if (phase.halo_copies.empty() || margin.empty())
      return call(routines.pixel, planes_.data(), margin);
    // Inwards, if it is narrower than a vector.
    const Span strip{std::min(margin.begin, columns.end - least),
                     std::max(margin.end, columns.begin + least)};
    margin_planes_ = planes_;
    std::byte* scratch = halo_copies_.data();
    for (const lower::HaloCopy& halo : phase.halo_copies) {
      const Buffer& buffer = kernel.buffers[halo.buffer];
      scratch = copy_with_halo(
          halo, buffer, strip, block_row,
          std::span(margin_planes_).subspan(buffer.first_plane, buffer.plane_count()), scratch);
    }
    call(routines.group, margin_planes_.data(), strip);
  };
  const Span groups{std::max(columns.begin / width, phase.interior.begin),
                    std::min(columns.end / width, phase.interior.end)};
  if (groups.size() < least) return run_margin(columns);
  const int strip = compiled.gathers_rows && !phase.group.may_miss
                        ? std::max(gathering_strip(planes_[0], kernel.buffers[phase.buffer]), least)
                        : groups.size();
  for (int left = groups.begin; left < groups.end; left += strip) {
    const int right = std::min(left + strip, groups.end);
    call(routines.group, planes_.data(), Span{std::min(left, right - least), right});
  }
  run_margin({columns.begin, groups.begin * width});
  run_margin({groups.end * width, columns.end});
}

}  // namespace gaso::cpu

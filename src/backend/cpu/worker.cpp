#include "backend/cpu/worker.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "image/memory.hpp"

namespace gaso::cpu {
namespace {

using lower::Buffer;
using lower::Span;

Span block_span(int block, int length, int extent) {
  return {block * length, std::min((block + 1) * length, extent)};
}

}  // namespace

Worker::Worker(std::span<const CompiledKernel> kernels) {
  std::int64_t tile_bytes = 0;
  int planes = 0;
  for (const CompiledKernel& compiled : kernels) {
    tile_bytes = std::max(tile_bytes, compiled.kernel->tile_bytes);
    planes = std::max(planes, compiled.kernel->plane_count());
  }
  scratch_ = allocate_on_host(tile_bytes + 2 * tile_margin);
  planes_.resize(planes);
}

void Worker::bind_images(const lower::Kernel& kernel, const lower::Arguments& arguments,
                         int frame) {
  for (const Buffer& buffer : kernel.buffers) {
    if (buffer.home == Buffer::Home::tile) continue;
    const int height = buffer.varies ? arguments.list[frame].layout.height : buffer.size.height;
    for (int index = 0; index < buffer.plane_count(); ++index) {
      const lower::Plane plane = arguments.plane_of(buffer, index, frame);
      planes_[buffer.first_plane + index] = {reinterpret_cast<std::uintptr_t>(plane.data),
                                             plane.row_stride, 0, height - 1};
    }
  }
}

void Worker::bind_tile(const Buffer& tile, Span columns, Span rows) {
  const std::int64_t first_column = round_down(columns.begin, lower::column_alignment(tile));
  // Whole rows lie as close as their frame allows, so that the rest of their room is never touched.
  const std::int64_t row_stride =
      tile.varies ? round_up(columns.end * tile.pixel_bytes(), 64) : tile.row_stride;
  const std::int64_t plane_stride = tile.varies ? row_stride * rows.size() : tile.plane_stride;
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(scratch_.get()) + tile_margin +
                                tile.offset - rows.begin * row_stride -
                                first_column * tile.pixel_bytes();
  for (int plane = 0; plane < tile.plane_count(); ++plane) {
    planes_[tile.first_plane + plane] = {origin + plane * plane_stride, row_stride, rows.begin,
                                         rows.end - 1};
  }
}

void Worker::run_block(const CompiledKernel& compiled, const lower::Arguments& arguments,
                       std::int64_t block) {
  const lower::Kernel& kernel = *compiled.kernel;
  const int column = static_cast<int>(block % kernel.grid.width);
  const int row = static_cast<int>(block / kernel.grid.width % kernel.grid.height);
  const int frame = static_cast<int>(block / kernel.grid.width / kernel.grid.height);
  bind_images(kernel, arguments, frame);
  const std::uint32_t* uniforms = arguments.uniforms_of(frame).data();

  for (std::size_t index = 0; index < kernel.phases.size(); ++index) {
    const lower::Phase& phase = kernel.phases[index];
    const Buffer& buffer = kernel.buffers[phase.buffer];
    const bool is_tile = buffer.home == Buffer::Home::tile;
    const Span columns = buffer.varies ? Span{0, static_cast<int>(uniforms[buffer.width_uniform])}
                         : is_tile     ? phase.columns[column]
                                       : block_span(column, kernel.block.width, buffer.size.width);
    const Span rows =
        is_tile ? phase.rows[row] : block_span(row, kernel.block.height, buffer.size.height);
    if (is_tile) bind_tile(buffer, columns, rows);

    const auto call = [&](RoutineFunction routine, int left, int right) {
      if (left >= right) return;
      routine(planes_.data(), uniforms, compiled.tables.data(), frame, left, right, rows.begin,
              rows.end);
    };
    const auto [routines, lanes] = compiled.phases[index];
    const int width = phase.shape.width;
    Span groups{std::max(columns.begin / width, phase.interior.begin),
                std::min(columns.end / width, phase.interior.end)};
    const int lanes_in_a_group = kernel.channelwise ? buffer.places[0].step : 1;
    if (groups.size() * lanes_in_a_group < lanes) {
      call(routines.pixel, columns.begin, columns.end);
      continue;
    }
    call(routines.group, groups.begin, groups.end);
    call(routines.pixel, columns.begin, groups.begin * width);
    call(routines.pixel, groups.end * width, columns.end);
  }
}

}  // namespace gaso::cpu

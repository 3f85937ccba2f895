#include "backend/cuda/alignment.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lower/schedule.hpp"

namespace gaso::gpu {

using lower::Buffer;

bool is_callers(const Buffer& buffer) {
  return buffer.home != Buffer::Home::tile && buffer.home != Buffer::Home::temporary;
}

Alignment alignment_of(const lower::Kernel& kernel, std::span<const lower::Arguments> runs) {
  Alignment alignment;
  for (const Buffer& buffer : kernel.buffers) {
    if (!is_callers(buffer)) continue;
    int& side = &buffer == &kernel.result() ? alignment.writes : alignment.reads;
    std::uintptr_t all_bits = 0;
    bool enough = true;
    for (int plane = buffer.first_plane; plane < buffer.first_plane + buffer.plane_count();
         ++plane) {
      std::uintptr_t bits = 0;
      for (const lower::Arguments& run : runs) {
        const lower::Plane& given = run.planes[plane];
        bits |= reinterpret_cast<std::uintptr_t>(given.data) | given.row_stride;
        if (run.frames > 1) bits |= given.frame_stride;
      }
      all_bits |= bits;
      for (const lower::Phase& phase : kernel.phases) {
        enough = enough && bits % phase.alignment[plane] == 0;
      }
    }
    if (!enough) side = std::min(side, all_bits % 4 == 0 ? 4 : 1);
  }
  return alignment;
}

int staged_bytes(const lower::Kernel& kernel, Alignment alignment) {
  if (kernel.external) return 0;
  const int width = kernel.phases.back().shape.width;
  const int bytes = width * kernel.result().pixel_bytes();
  const bool is_one_store = bytes == std::gcd(bytes, alignment.writes);
  const bool fits =
      kernel.tile_bytes + std::int64_t{kernel.threads} * bytes <= lower::most_gpu_tile_bytes;
  const bool warps_lie_along_rows = std::has_single_bit<unsigned>(kernel.block.width / width);
  return bytes % 4 == 0 && !is_one_store && fits && warps_lie_along_rows ? bytes : 0;
}

std::size_t shared_bytes(const lower::Kernel& kernel, Alignment alignment) {
  return kernel.tile_bytes + std::int64_t{kernel.threads} * staged_bytes(kernel, alignment);
}

std::size_t dynamic_shared_bytes(const lower::Kernel& kernel, Alignment alignment) {
  return declares_shared_bytes(kernel) ? 0 : shared_bytes(kernel, alignment);
}

bool declares_shared_bytes(const lower::Kernel& kernel) {
  constexpr int leave_room_for_few_blocks = 20 << 10;
  return !kernel.is_shared_by_sizes && kernel.tile_bytes >= leave_room_for_few_blocks;
}

}  // namespace gaso::gpu

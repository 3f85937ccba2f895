// Copies the side of a buffer with its border written out; see lower::HaloCopy.
#pragma once

#include <span>

#include "backend/cpu/routine.hpp"

namespace gaso::cpu {

// The most bytes that `copy_with_halo` takes for a strip of `width` pixels.
std::int64_t halo_copy_bytes(const lower::HaloCopy& halo, const lower::Buffer& buffer, int width);

// Copies what `strip` needs in a row of blocks to `scratch`, and makes `planes`, which are the
// buffer's, name the copy. Returns the end of what it wrote.
std::byte* copy_with_halo(const lower::HaloCopy& halo, const lower::Buffer& buffer,
                          lower::Span strip, int block_row, std::span<HostPlane> planes,
                          std::byte* scratch);

}  // namespace gaso::cpu

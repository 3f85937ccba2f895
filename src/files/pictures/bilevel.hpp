#pragma once

#include <cstddef>
#include <cstdint>

namespace gaso::pictures {

// Packs gray8 samples from the top bit down, with 1 for white. Throws if one is neither black nor
// white.
void pack_bilevel(const std::byte* samples, int count, std::uint8_t* bits);

}  // namespace gaso::pictures

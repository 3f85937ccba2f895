// A kernel whose result is later cropped computes only the blocks that are read.
//
//   b = resize(a)           b: all 1920 columns    ->    b: the blocks from 256 to 1792
//   out(x) = b(x + 480)
#pragma once

#include "lower/binding.hpp"

namespace gaso::lower {

// Fills in one for each kernel, and returns whether any is less than the whole.
bool find_parts(const Plan& plan, const Binding& binding, graph::Slots slots,
                std::span<Part> parts);

}  // namespace gaso::lower

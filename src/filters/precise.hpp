// Numbers of about 48 bits, made of two floats. One float places a pixel of a large image only to a
// ten-thousandth, which shows in 16-bit and float samples.
#pragma once

#include "ir/builder.hpp"

namespace gaso::filters {

// The number is `head + tail`.
struct Precise {
  ir::Value head;
  ir::Value tail;
};

Precise exactly(ir::Value number);
Precise sum(const Precise& a, const Precise& b);
Precise product(const Precise& a, ir::Value b);
Precise ratio(const Precise& a, const Precise& b);
// The same number with the smallest tail. A sum whose terms cancel may have left a large one.
Precise normalised(const Precise& a);

}  // namespace gaso::filters

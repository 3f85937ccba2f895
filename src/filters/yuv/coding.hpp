// What the numbers in YUV's planes mean.
#pragma once

#include <array>

#include "filters/quotient.hpp"
#include "gaso/format.hpp"

namespace gaso::filters::yuv {

enum class Plane : std::uint8_t { luma, chroma };

// A level is stored as `zero + level * span`. Luma's levels run from 0 to 1, chroma's from -½ to ½.
struct Coding {
  double zero = 0;
  double span = 1;

  bool operator==(const Coding&) const = default;
};

// The layout's range must be known.
Coding coding_of(const Layout& layout, Plane plane);
// Of the codes. Floats hold 8-bit codes over 255.
int depth_of(const Format& format);
// The low bits of a stored number that lie below its code, such as 6 for p010.
int padding_bits(const Format& format);

// The sample of `format` for the stored number `value * scale + offset`.
ir::Value sample_for(ir::Value value, double scale, double offset, const Format& format,
                     Rounding rounding = Rounding::nearest);

// Between levels of red, green and blue, and of Y, U and V.
using Rows = std::array<std::array<double, 3>, 3>;
Rows rgb_to_yuv(Matrix matrix);
Rows yuv_to_rgb(Matrix matrix);

}  // namespace gaso::filters::yuv

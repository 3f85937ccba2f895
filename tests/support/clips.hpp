#pragma once

#include "gaso/image.hpp"
#include "image/samples.hpp"

namespace gaso::test {

// Waves whose left half is still and whose right half drifts, in any format. `noise` is the
// standard deviation of what is added, in 8-bit levels.
Image moving_clip(const Layout& layout, double noise = 0);

// In 8-bit levels, over every sample.
double rms_difference(const ConstView& a, const ConstView& b);

}  // namespace gaso::test

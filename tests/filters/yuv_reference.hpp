// YUV's levels and sitings in plain float64, sharing no code with the filters.
#pragma once

#include <array>

#include "reference.hpp"

namespace gaso::test {

using Triple = std::array<double, 3>;

// From 0 to 1 for luma, and from -0.5 to 0.5 for chroma. Tags that are missing are guessed.
double level_of(const Image& yuv, int x, int y, int channel);
// The pixel, counted from 0, on which a sample lies along axis 0 or 1.
double place_of_sample(const Layout& layout, int channel, int axis, int index);

Triple yuv_of(const Triple& rgb, Matrix matrix);
Triple rgb_of(const Triple& yuv, Matrix matrix);

// `level` takes the channel's own x and y, and the channel.
using Levels = std::function<double(int, int, int)>;
Image yuv_image(const Layout& layout, const Levels& level);
Image flat_colour(const Layout& layout, const Triple& rgb);
// One channel's levels as gray32f.
Image channel_of(const Image& yuv, int channel);

// Whether each sample is its level, rounded and saturated, but for `slack` of a code.
testing::AssertionResult has_levels(const Image& yuv, const Levels& level, double slack = 0.05);

}  // namespace gaso::test

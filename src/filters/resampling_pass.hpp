// One direction of a resize as a stage that looks its weights up in tables.
#pragma once

#include "filters/blend.hpp"
#include "filters/resampling.hpp"

namespace gaso::filters {

// Rounds the weights to whole numbers that add up to the result, if 16 bits hold them finely
// enough for u8 samples. Every sum is then exact, in floats and in a GPU's dot products alike.
std::optional<double> make_weights_whole(Resampling& plan);

// What a pass reads.
enum class Samples : std::uint8_t {
  bytes,   // The input's u8 samples, with whole weights. Only a pass down can.
  finite,  // Floats that come from integers.
  floats,
};

// `axis` is 0 across and 1 down. If `general`, its code is the same for any number of taps.
SumPass resampling_pass(std::string name, int axis, int inputs, Size size, const Resampling& plan,
                        Samples samples, bool general);

}  // namespace gaso::filters

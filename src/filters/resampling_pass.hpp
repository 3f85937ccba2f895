// One direction of a resize as a stage that looks its weights up in tables.
#pragma once

#include "filters/blend.hpp"
#include "filters/resampling.hpp"

namespace gaso::filters {

// Rounds the weights to whole numbers that add up to the result, if 16 bits hold them finely
// enough for u8 samples. Every sum is then exact, in floats and in a GPU's dot products alike.
std::optional<double> make_weights_whole(Resampling& plan);

// `axis` is 0 across and 1 down. With `whole`, it must be the first pass, on u8 samples.
Pass resampling_pass(std::string name, int axis, int inputs, Size size, const Resampling& plan,
                     bool whole);

}  // namespace gaso::filters

// The filters that inverse_telecine runs for itself. A frame's first field is the one that stays.
#pragma once

#include <cstdint>
#include <vector>

#include "filters/registry.hpp"

namespace gaso::filters::video {

// The channels of `match_fields`, whose other image is the frame before its input.
enum class FieldMeasure : std::uint8_t {
  own,      // How much the input's first field combs with its second,
  earlier,  // and with the second of the frame before;
  later,    // and how much the first field of the frame before combs with the input's second.
  change,   // How much the two first fields differ.
};

// Each gives planar floats that are sums of squared levels, for runs of this many rows of a field.
inline constexpr int rows_in_a_measure = 8;
const Filter& match_fields();
// One channel, which is above 0 where the fields differ by more than detail and noise explain.
const Filter& find_combing();
// The input's first field, with the other image's second.
const Filter& weave_fields();

// For each block of 16 by 16 pixels, the mean of one channel of such a result on the host.
std::vector<double> block_means(const ConstView& measures, int channel);

}  // namespace gaso::filters::video

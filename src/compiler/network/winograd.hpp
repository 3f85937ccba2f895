// Winograd's F(2, 3) and F(4, 3) down the columns of a wide layer, on every device. A band of two
// rows takes four sums of one row of taps each, where it would take six; one of four rows takes six
// and not twelve. The sums are over points that are made from the rows, and the second starts as
// the bias. winograd_transforms.hpp has the arithmetic.
#pragma once

#include "ir/span.hpp"
#include "network/network.hpp"

namespace gaso::network {

inline constexpr int most_band_rows = 4;
constexpr int points_for(int band_rows) { return band_rows == 1 ? 1 : band_rows + 2; }

// For sums in floats: 4, 2, or 1 if the step is a plain layer or none. Tensor cores take at most 2,
// since halves are too coarse for more.
int band_rows_of(const Network& network, const Step& step);
// The rows whose inputs decide the bits of those `made`. In a band of four, the rounding of each
// row depends on all that the band reads.
ir::Span rows_involved(int band_rows, ir::Span made);
// As Input::weights, but with a row for each point.
std::vector<float> point_weights(const Input& input, int band_rows);

}  // namespace gaso::network

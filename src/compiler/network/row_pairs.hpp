// Winograd's F(2, 3) down the columns of a wide layer, on every device. An even row and the next
// take four sums of one row of taps each, where they would take six.
//
// From the four rows d0 to d3 that they read, the sums are over these points:
//
//   d0 - d2    d1 + d2    d2 - d1    d1 - d3
//
// The second starts as the bias, and the rows are (s0 + s1) + s2 and (s1 - s2) - s3. Neither has
// anything of a row that it does not read, so tiles need no wider overlap.
#pragma once

#include "network/network.hpp"

namespace gaso::network {

inline constexpr int pair_points = 4;

bool pairs_rows(const Network& network, const Step& step);
// As Input::weights, but with a row for each point.
std::vector<float> point_weights(const Input& input);

}  // namespace gaso::network

// Joins steps, so that fewer tensors go through memory, and drops those that no result needs. No
// value changes.
//
//   a = conv(x); b = sigmoid(a); c = a * b; d = c + x    ->    d = conv(x), then s * sigmoid(s) + x
#pragma once

#include "network/network.hpp"

namespace gaso::network {

Network merge_steps(Network network);
// Only drops steps.
Network without_unused_steps(Network network);

}  // namespace gaso::network

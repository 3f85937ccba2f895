// NVRTC's time grows with the square of a routine's statements, so a long one is written in fewer.
#pragma once

#include <map>

#include "ir/function.hpp"

namespace gaso::gpu {

bool is_long(const ir::Function& code);

// FMAs in a row, each of which but the last is only the addend of the next.
using Chain = std::array<ir::Id, 8>;
using Chains = std::map<ir::Id, Chain>;  // By the first.

Chains fma_chains(const ir::Function& code);

}  // namespace gaso::gpu

// How the host cuts up a network's results.
#pragma once

#include "network/tiles.hpp"

namespace gaso::tasks {

// An area of the results, with tensors of its own.
struct NetworkPart {
  network::Area results;
  network::Tiling tiling;
};

// An odd number of cache lines, so that the same pixel of all channels is spread over the cache.
std::int64_t plane_floats(Size size);

NetworkPart part_in_strips(const network::Network& network, const network::Area& results,
                           int strips);

// If there is one part, all workers share each of its steps. Otherwise each takes whole parts. That
// computes their overlap twice, but no core waits for another, or for data in another's cache.
std::vector<NetworkPart> plan_parts(const network::Network& network, std::int64_t budget,
                                    int workers);

}  // namespace gaso::tasks

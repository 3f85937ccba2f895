// Shares out an area of a tensor among workers.
#pragma once

#include <functional>

#include "network/tiles.hpp"
#include "tasks/host.hpp"

namespace gaso::tasks {

// Cuts the area into blocks no larger than `largest`, whose sides suit a HostLayer. A worker starts
// with the same columns in every tensor and strip, since another core's cache may be as far away as
// memory. It then helps others.
void for_each_block(const network::Area& area, Size largest, int workers, ForEach for_each,
                    const std::function<void(const network::Area& block, int worker)>& compute);

}  // namespace gaso::tasks

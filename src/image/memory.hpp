#pragma once

#include <cstddef>
#include <memory>

namespace gaso {

// Linux promises more than it has, and kills the process that then uses it. This throws instead.
void check_host_memory(std::size_t bytes);
// Host memory that starts on a cache line and is not initialised.
std::shared_ptr<void> allocate_on_host(std::size_t bytes);

}  // namespace gaso

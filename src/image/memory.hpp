#pragma once

#include <cstddef>
#include <memory>

namespace gaso {

// Host memory that starts on a cache line and is not initialised.
std::shared_ptr<void> allocate_on_host(std::size_t bytes);

}  // namespace gaso

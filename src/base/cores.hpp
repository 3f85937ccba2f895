#pragma once

namespace gaso {

// The cores that the calling thread may run on, which a container or `taskset` may limit.
int core_count();

}  // namespace gaso

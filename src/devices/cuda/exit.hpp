#pragma once

namespace gaso::cuda::detail {

// Primary contexts are normally released by a static destructor, so that leak checks can run. In
// someone else's process that is too late: a profiler that hooks the driver may be gone by then.
// After this call they are left for the driver to clean up.
void keep_primary_contexts_past_exit();

}  // namespace gaso::cuda::detail

// Shares the blocks of a plan's kernels among the threads.
#pragma once

#include "backend/cpu/worker.hpp"

namespace gaso::cpu {

// The kernels must outlive it. `task_bytes` is the scratch memory that it takes at first.
std::unique_ptr<lower::Queue> make_queue(const std::vector<CompiledKernel>& kernels, int frames,
                                         std::int64_t task_bytes);

}  // namespace gaso::cpu

// Kernels to machine code. Nothing here needs a GPU.
#pragma once

#include "base/disk_cache.hpp"
#include "gaso/cuda/compile.hpp"
#include "lower/plan.hpp"

namespace gaso::gpu {

// The card that `explain` assumes where there is none.
inline constexpr cuda::Architecture default_architecture{9, 0};

lower::Target target_for(cuda::Architecture architecture);
cuda::Compiled compile_kernel(const lower::Kernel& kernel, cuda::Architecture architecture);
// A cubin for each of the plan's kernels. Those not in the cache are compiled side by side.
std::vector<std::string> compile_cubins(const lower::Plan& plan, cuda::Architecture architecture,
                                        const DiskCache& cache);

}  // namespace gaso::gpu

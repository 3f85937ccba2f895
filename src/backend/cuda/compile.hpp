// Kernels to machine code. Nothing here needs a GPU.
#pragma once

#include "backend/cuda/alignment.hpp"
#include "base/disk_cache.hpp"
#include "gaso/cuda/compile.hpp"

namespace gaso::gpu {

// The card that `explain` assumes where there is none.
inline constexpr cuda::Architecture default_architecture{9, 0};

struct CompiledKernel {
  cuda::Compiled code;
  std::string symbol;
};

lower::Target target_for(cuda::Architecture architecture);
std::string source_of(const lower::Kernel& kernel);
CompiledKernel compile_kernel(const lower::Kernel& kernel, cuda::Architecture architecture);
// Only the cubin and the symbol.
CompiledKernel compile_cached(const lower::Kernel& kernel, Alignment alignment,
                              cuda::Architecture architecture, const DiskCache& cache);
// Likewise, for aligned memory. Kernels that are not in the cache are compiled side by side.
std::vector<CompiledKernel> compile_plan(const lower::Plan& plan, cuda::Architecture architecture,
                                         const DiskCache& cache);

}  // namespace gaso::gpu

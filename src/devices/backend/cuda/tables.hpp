// The kernel that makes a call's tables of weights.
#pragma once

#include "gaso/cuda/kernel.hpp"
#include "lower/backend.hpp"

namespace gaso::gpu {

// The jobs travel in the launch, so a CUDA graph captures them. This is how many one launch takes.
int table_capacity(const lower::Plan& plan);
std::string table_source(int capacity);
// `block` has room for that many.
void launch_tables(const cuda::Kernel& compiled, std::span<const lower::TableJob> jobs,
                   std::vector<lower::TableJob>& block, const cuda::StreamRef& stream);

}  // namespace gaso::gpu

// The calling convention of users' own kernels, which docs/cuda-kernels.md describes.
#pragma once

#include "gaso/cuda/kernel.hpp"
#include "lower/backend.hpp"

namespace gaso::gpu {

// The user's source between the types that it may use and a check of its parameters.
std::string external_source(const graph::External& external);

void launch_external(const cuda::Kernel& compiled, const lower::Kernel& kernel,
                     const lower::Arguments& arguments, const cuda::StreamRef& stream);

}  // namespace gaso::gpu

// What the compiler made of a kernel. No GPU is needed.
#pragma once

#include "backend/cuda/compile.hpp"
#include "gaso/cuda/resources.hpp"
#include "lower/plan.hpp"

namespace gaso::gpu {

struct Inspection {
  cuda::Resources resources;
  int widest_load = 0;  // In bytes, from global memory.
  int widest_store = 0;
};

Inspection inspect(const lower::Kernel& kernel, cuda::Architecture architecture);
Inspection inspect(const CompiledKernel& compiled);

}  // namespace gaso::gpu

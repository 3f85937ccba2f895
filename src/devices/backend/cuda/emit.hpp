// Kernels as CUDA C that includes no headers.
#pragma once

#include "backend/cuda/alignment.hpp"

namespace gaso::gpu {

// Defines IN_PLACE, which keeps a kernel's large parameter from being copied by each thread.
inline constexpr std::string_view in_place_macro = R"(
#if __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif
)";

// The first statement of a kernel that is launched early; see cuda::Kernel::launching_early.
inline constexpr std::string_view await_earlier_kernels = R"(
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
)";

inline constexpr std::string_view kernel_name = "gaso_kernel";

std::string emit_cuda(const lower::Kernel& kernel, Alignment alignment = {});

// The part of it that is plain C++: `Arguments`, and the functions `phase0` and so on, each the
// work of one thread between two barriers. With stand-ins for the device functions it runs on a
// host.
std::string emit_phases(const lower::Kernel& kernel, Alignment alignment);

}  // namespace gaso::gpu

// Kernels to machine code. Nothing here needs a GPU.
#pragma once

#include "backend/cuda/alignment.hpp"
#include "base/disk_cache.hpp"
#include "gaso/cuda/compile.hpp"

namespace gaso::gpu {

// The card that `explain` assumes where there is none.
inline constexpr cuda::Architecture default_architecture{9, 0};

// Older ones lack the dot products of bytes.
inline constexpr cuda::Architecture oldest_architecture{6, 1};

// Starts a source with instructions that sm_90 has but later cards lack.
inline constexpr std::string_view only_for_hopper = "// For sm_90a.\n";

// What code is compiled for.
struct Card {
  Card(cuda::Architecture given) : architecture(given) {}
  Card(const cuda::Properties& card) : architecture(card.architecture), driver(card.driver) {}

  cuda::Architecture architecture;
  std::optional<cuda::Version> driver;
};

// Throws, saying what is missing, unless this card, its driver and some NVRTC can run a kernel.
void check_can_run(const Card& card);

// Whether some NVRTC knows the architecture itself, so that its code can be inspected.
bool has_machine_code_for(cuda::Architecture architecture);

struct CompiledKernel {
  cuda::Compiled code;
  std::string symbol;
};

lower::Target target_for(cuda::Architecture architecture);
// A network has a kernel for each step instead; see network/step_kernel.hpp.
std::string source_of(const lower::Kernel& kernel, Alignment alignment = {});
CompiledKernel compile_kernel(const lower::Kernel& kernel, const Card& card);
CompiledKernel compile_kernel(const std::string& source, const Card& card);
// Of the kernel whose `source_of` is `source`: only the symbol, and the cubin or else the PTX.
CompiledKernel compile_cached(const lower::Kernel& kernel, const std::string& source,
                              const Card& card, const DiskCache& cache);
CompiledKernel compile_cached(const std::string& source, const Card& card, const DiskCache& cache);

}  // namespace gaso::gpu

#include "backend/cuda/compile.hpp"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <thread>

#include "backend/cuda/emit.hpp"

namespace gaso::gpu {
namespace {

// The IR places its own FMAs. Warning 177 is about unused variables.
constexpr std::array flags{"--fmad=false", "--diag-suppress=177"};

cuda::Compiled compile_source(const std::string& source, cuda::Architecture architecture) {
  return cuda::compile(source, architecture,
                       {.name = "gaso.cu", .flags = {flags.begin(), flags.end()}});
}

}  // namespace

lower::Target target_for(cuda::Architecture architecture) {
  return {.kind = Device::Kind::cuda, .paired_min_max = architecture.major >= 9};
}

cuda::Compiled compile_kernel(const lower::Kernel& kernel, cuda::Architecture architecture) {
  return compile_source(emit_cuda(kernel), architecture);
}

std::vector<std::string> compile_cubins(const lower::Plan& plan, cuda::Architecture architecture,
                                        const DiskCache& cache) {
  std::string heading = fmt::format("nvrtc {} {}", cuda::nvrtc_identity(), architecture.name());
  for (const char* flag : flags) heading += fmt::format(" {}", flag);
  std::vector<std::string> cubins(plan.kernels.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < cubins.size(); index = next++) {
      const std::string source = emit_cuda(plan.kernels[index]);
      cubins[index] = cache.get_or_make(fmt::format("{}\n{}", heading, source),
                                        [&] { return compile_source(source, architecture).cubin; });
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 <
         std::min<std::size_t>(cubins.size(), std::thread::hardware_concurrency())) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
  return cubins;
}

}  // namespace gaso::gpu

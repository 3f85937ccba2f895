#include "backend/cpu/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/jit.hpp"
#include "backend/cpu/queue.hpp"
#include "image/memory.hpp"
#include "lower/cpu/strided_reads.hpp"
#include "lower/host_backend.hpp"
#include "tasks/host.hpp"

namespace gaso::cpu {
namespace {

class CpuExecutable final : public lower::Executable {
 public:
  CpuExecutable(const lower::Plan& plan, const Processor& processor, const Loader& loader)
      : frames_(plan.input.frames) {
    std::vector<std::pair<std::size_t, const lower::Phase*>> phases;
    for (const lower::Kernel& kernel : plan.kernels) {
      if (kernel.task) {
        if (!kernel.varies)
          scratch_bytes_ = std::max(
              scratch_bytes_, tasks::host_scratch_bytes(*kernel.task, kernel.task->result.frames));
      } else {
        for (const lower::Phase& phase : kernel.phases)
          phases.emplace_back(kernels_.size(), &phase);
      }
      kernels_.push_back({.kernel = &kernel, .read_by_lanes = lower::read_by_lanes(kernel)});
    }
    std::vector<Routines> routines(phases.size());
    in_parallel(std::ssize(phases), [&](std::size_t index) {
      const auto [kernel, phase] = phases[index];
      routines[index] = loader.load(plan.kernels[kernel], *phase);
    });
    for (std::size_t index = 0; index < phases.size(); ++index) {
      const auto [kernel, phase] = phases[index];
      kernels_[kernel].phases.push_back({routines[index],
                                         lanes_for(plan.kernels[kernel], *phase, processor),
                                         lower::gathers_rows(phase->group.code)});
    }
  }

  std::unique_ptr<lower::Queue> make_queue(CUstream_st* /*stream*/) const override {
    return cpu::make_queue(kernels_, frames_, scratch_bytes_);
  }
  std::int64_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  std::vector<CompiledKernel> kernels_;
  int frames_;
  std::int64_t scratch_bytes_ = 0;
};

class CpuBackend final : public lower::HostBackend {
 public:
  explicit CpuBackend(Processor processor) : processor_(std::move(processor)) {}

  Device device() const override { return Device::cpu(); }
  lower::Target target() const override {
    const std::int64_t half_the_cache = sysconf(_SC_LEVEL2_CACHE_SIZE) / 2;
    return lower::cpu_target(std::clamp<std::int64_t>(half_the_cache, 320 << 10, 512 << 10));
  }

  std::unique_ptr<lower::Executable> compile(const lower::Plan& plan,
                                             const DiskCache& cache) const override {
    return std::make_unique<CpuExecutable>(plan, processor_, Loader(processor_, cache, loaded_));
  }

  void start_copy(const void* from, void* to, std::size_t bytes) const override {
    const std::size_t parts = thread_count();
    in_parallel(static_cast<std::int64_t>(parts), [&](std::size_t part) {
      const std::size_t begin = bytes * part / parts;
      std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                  bytes * (part + 1) / parts - begin);
    });
  }

 private:
  Processor processor_;
  mutable LoadedRoutines loaded_{2 * lower::most_loaded_kernels};
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(const Processor& processor) {
  return std::make_shared<CpuBackend>(processor);
}

}  // namespace gaso::cpu

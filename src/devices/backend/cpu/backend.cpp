#include "backend/cpu/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backend/cpu/jit.hpp"
#include "backend/cpu/worker.hpp"
#include "image/memory.hpp"
#include "lower/cpu/strided_reads.hpp"
#include "lower/host_backend.hpp"
#include "tasks/host.hpp"

namespace gaso::cpu {
namespace {

// Below this, waking another thread takes longer than the work.
constexpr std::int64_t least_pixels_for_a_thread = 1 << 14;

class CpuQueue final : public lower::Queue {
 public:
  CpuQueue(const std::vector<CompiledKernel>& kernels, std::int64_t scratch_bytes)
      : kernels_(kernels), scratch_(allocate_on_host(scratch_bytes)) {
    for (int index = 0; index < thread_count(); ++index) workers_.emplace_back(kernels);
  }

  void launch(std::size_t index, const lower::Arguments& arguments) override {
    const CompiledKernel& compiled = kernels_[index];
    const lower::Kernel& kernel = *compiled.kernel;
    if (kernel.task) {
      return tasks::run_on_host(*kernel.task, arguments.planes, arguments.frames,
                                static_cast<std::byte*>(scratch_.get()), in_parallel);
    }
    const Size size = kernel.result().size;
    const std::int64_t blocks =
        std::int64_t{kernel.grid.width} * kernel.grid.height * arguments.frames;
    const std::int64_t pixels = std::int64_t{size.width} * size.height * arguments.frames;
    const std::int64_t threads =
        std::min({std::ssize(workers_), blocks, pixels / least_pixels_for_a_thread + 1});
    // A thread takes several blocks in a row, since neighbours read many of the same rows.
    const std::int64_t batch = std::max<std::int64_t>(1, blocks / (16 * threads));
    std::atomic<std::int64_t> next = 0;
    const auto work = [&](std::int64_t worker) {
      for (std::int64_t first = 0; (first = next.fetch_add(batch)) < blocks;) {
        for (std::int64_t block = first; block < std::min(first + batch, blocks); ++block) {
          workers_[worker].run_block(compiled, arguments, block);
        }
      }
    };
    in_parallel(threads, std::cref(work));
  }

  void wait() override {}

 private:
  const std::vector<CompiledKernel>& kernels_;
  std::vector<Worker> workers_;
  std::shared_ptr<void> scratch_;
};

class CpuExecutable final : public lower::Executable {
 public:
  CpuExecutable(const lower::Plan& plan, const Processor& processor, const Loader& loader) {
    std::vector<std::pair<std::size_t, const lower::Phase*>> phases;
    for (const lower::Kernel& kernel : plan.kernels) {
      if (kernel.task) {
        scratch_bytes_ = std::max(
            scratch_bytes_, tasks::host_scratch_bytes(*kernel.task) * kernel.task->result.frames);
      } else {
        for (const lower::Phase& phase : kernel.phases)
          phases.emplace_back(kernels_.size(), &phase);
      }
      kernels_.push_back({.kernel = &kernel});
      for (const auto& table : kernel.tables) kernels_.back().tables.push_back(table->bits.data());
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
    return std::make_unique<CpuQueue>(kernels_, scratch_bytes_);
  }
  std::int64_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  std::vector<CompiledKernel> kernels_;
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
  mutable LoadedRoutines loaded_{lower::most_loaded_kernels};
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(const Processor& processor) {
  return std::make_shared<CpuBackend>(processor);
}

}  // namespace gaso::cpu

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

class CpuQueue final : public lower::HostQueue {
 public:
  CpuQueue(const std::vector<CompiledKernel>& kernels, int frames, std::int64_t task_bytes)
      : kernels_(kernels) {
    task_scratch_.of(task_bytes);
    first_blocks_.reserve(frames + 1);
    for (int index = 0; index < thread_count(); ++index) workers_.emplace_back(kernels);
  }

  void start(const lower::Work& work) override {
    const auto make_table = [&](std::int64_t index) { make(work.tables[index]); };
    in_parallel(std::ssize(work.tables), std::cref(make_table));
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      const std::span runs = work.kernels[index];
      if (!kernels_[index].kernel->task) {
        run_blocks(kernels_[index], runs);
        continue;
      }
      for (const lower::Arguments& run : runs) {
        const tasks::Task& task = *run.kernel->task;
        tasks::run_on_host(task, run.planes, run.frames,
                           task_scratch_.of(tasks::host_scratch_bytes(task, run.frames)),
                           in_parallel);
      }
    }
  }

 private:
  void run_blocks(const CompiledKernel& compiled, std::span<const lower::Arguments> runs) {
    std::int64_t pixels = 0;
    Room room;
    first_blocks_.assign(1, 0);
    for (const lower::Arguments& run : runs) {
      const Size size = run.kernel->result().size;
      const Size grid = run.kernel->grid;
      const std::int64_t own = std::int64_t{run.blocks(0).size()} * run.blocks(1).size();
      pixels +=
          std::int64_t{size.width} * size.height / grid.width / grid.height * own * run.frames;
      first_blocks_.push_back(first_blocks_.back() + own * run.frames);
      if (run.kernel->varies) room.include(compiled, *run.kernel);
    }
    const std::int64_t blocks = first_blocks_.back();
    if (blocks == 0) return;
    const std::int64_t threads =
        std::min({std::ssize(workers_), blocks, pixels / least_pixels_for_a_thread + 1});
    // A thread takes several blocks in a row, since neighbours read many of the same rows.
    const std::int64_t batch = std::max<std::int64_t>(1, blocks / (16 * threads));
    std::atomic<std::int64_t> next = 0;
    const auto work = [&](std::int64_t worker) {
      workers_[worker].make(room);
      std::size_t run = 0;
      for (std::int64_t first = 0; (first = next.fetch_add(batch)) < blocks;) {
        for (std::int64_t block = first; block < std::min(first + batch, blocks); ++block) {
          while (block >= first_blocks_[run + 1]) ++run;
          workers_[worker].run_block(compiled, runs[run], block - first_blocks_[run]);
        }
      }
    };
    in_parallel(threads, std::cref(work));
  }

  const std::vector<CompiledKernel>& kernels_;
  std::vector<Worker> workers_;
  std::vector<std::int64_t> first_blocks_;  // Of each run of frames, and the end of the last.
  lower::HostScratch task_scratch_;
};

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
    return std::make_unique<CpuQueue>(kernels_, frames_, scratch_bytes_);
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
  mutable LoadedRoutines loaded_{lower::most_loaded_kernels};
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(const Processor& processor) {
  return std::make_shared<CpuBackend>(processor);
}

}  // namespace gaso::cpu

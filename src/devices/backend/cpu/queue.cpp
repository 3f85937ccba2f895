#include "backend/cpu/queue.hpp"

#include <algorithm>
#include <atomic>

#include "backend/cpu/threads.hpp"
#include "base/arithmetic.hpp"
#include "tasks/host.hpp"

namespace gaso::cpu {
namespace {

// Below this, waking another thread takes longer than the work.
constexpr std::int64_t least_pixels_for_a_thread = 1 << 14;

// The blocks of one kernel, numbered on from one run of frames to the next.
struct Blocks {
  void set(std::span<const lower::Arguments> given);
  std::int64_t count() const { return firsts.back(); }
  // Those of one of so many equal shares.
  void run(Worker& worker, std::int64_t share, std::int64_t shares) const;

  const CompiledKernel* compiled = nullptr;
  std::span<const lower::Arguments> runs;
  std::vector<std::int64_t> firsts;  // Of each run, and the end of the last.
  std::int64_t pixels = 0;
};

void Blocks::set(std::span<const lower::Arguments> given) {
  runs = given;
  pixels = 0;
  firsts.assign(1, 0);
  for (const lower::Arguments& run : runs) {
    const Size size = run.kernel->result().size;
    const Size grid = run.kernel->grid;
    const std::int64_t own = std::int64_t{run.blocks(0).size()} * run.blocks(1).size();
    pixels += std::int64_t{size.width} * size.height / grid.width / grid.height * own * run.frames;
    firsts.push_back(count() + own * run.frames);
  }
}

void Blocks::run(Worker& worker, std::int64_t share, std::int64_t shares) const {
  for (std::int64_t block = count() * share / shares; block < count() * (share + 1) / shares;
       ++block) {
    const auto first = std::ranges::upper_bound(firsts, block) - 1;
    worker.run_block(*compiled, runs[first - firsts.begin()], block - *first);
  }
}

// As the planes of YUV are. What both read is then still in the cache for the second.
bool can_run_together(const lower::Kernel& first, const lower::Kernel& second) {
  const auto is_output = [](const lower::Kernel& kernel) {
    return !kernel.task && kernel.result().home == lower::Buffer::Home::output;
  };
  const auto may_be_first = [&](const lower::Buffer& buffer) {
    return buffer.stage == first.result().stage || buffer.home == lower::Buffer::Home::chosen;
  };
  return is_output(first) && is_output(second) &&
         std::ranges::none_of(second.buffers, may_be_first);
}

class CpuQueue final : public lower::HostQueue {
 public:
  CpuQueue(const std::vector<CompiledKernel>& kernels, int frames, std::int64_t task_bytes)
      : kernels_(kernels), shares_(thread_count()) {
    task_scratch_.of(task_bytes);
    for (const CompiledKernel& kernel : kernels)
      blocks_.emplace_back(Blocks{&kernel}).firsts.reserve(frames + 1);
    for (int index = 0; index < thread_count(); ++index) workers_.emplace_back(kernels);
  }

  void start(const lower::Work& work) override {
    const auto make_table = [&](std::int64_t index) { make(work.tables[index]); };
    in_parallel(std::ssize(work.tables), std::cref(make_table));
    for (std::size_t index = 0, count = 1; index < kernels_.size(); index += count) {
      const lower::Kernel& kernel = *kernels_[index].kernel;
      const bool has_next = index + 1 < kernels_.size();
      count = has_next && can_run_together(kernel, *kernels_[index + 1].kernel) ? 2 : 1;
      if (kernel.task) {
        run_task(work.kernels[index]);
        continue;
      }
      for (std::size_t at = index; at < index + count; ++at) blocks_[at].set(work.kernels[at]);
      run_blocks(std::span(blocks_).subspan(index, count));
    }
  }

 private:
  void run_task(std::span<const lower::Arguments> runs) {
    for (const lower::Arguments& run : runs) {
      const tasks::Task& task = *run.kernel->task;
      tasks::run_on_host(task, run.planes, run.frames,
                         task_scratch_.of(tasks::host_scratch_bytes(task, run.frames)),
                         in_parallel);
    }
  }

  void run_blocks(std::span<const Blocks> kernels) {
    std::int64_t pixels = 0;
    std::int64_t blocks = 0;
    Room room;
    for (const Blocks& kernel : kernels) {
      pixels += kernel.pixels;
      blocks = std::max(blocks, kernel.count());
      for (const lower::Arguments& run : kernel.runs) {
        if (run.kernel->varies) room.include(*kernel.compiled, *run.kernel);
      }
    }
    if (blocks == 0) return;
    const std::int64_t threads =
        std::min({std::ssize(workers_), blocks, pixels / least_pixels_for_a_thread + 1});
    // Each thread goes through a range of its own, since neighbours read many of the same rows, and
    // then helps with the others'.
    const std::int64_t each = ceil_div(blocks, threads);
    for (Cursor& cursor : shares_) cursor.next = 0;
    const auto work = [&](std::int64_t worker) {
      workers_[worker].make(room);
      for (std::int64_t turn = 0; turn < threads; ++turn) {
        const std::int64_t owner = (worker + turn) % threads;
        for (std::int64_t share = 0; (share = shares_[owner].next++) < each;) {
          for (const Blocks& kernel : kernels)
            kernel.run(workers_[worker], owner * each + share, threads * each);
        }
      }
    };
    in_parallel(threads, std::cref(work));
  }

  struct alignas(line_bytes) Cursor {
    std::atomic<std::int64_t> next = 0;
  };

  const std::vector<CompiledKernel>& kernels_;
  std::vector<Blocks> blocks_;  // For each of those.
  std::vector<Worker> workers_;
  std::vector<Cursor> shares_;  // For each of those.
  lower::HostScratch task_scratch_;
};

}  // namespace

std::unique_ptr<lower::Queue> make_queue(const std::vector<CompiledKernel>& kernels, int frames,
                                         std::int64_t task_bytes) {
  return std::make_unique<CpuQueue>(kernels, frames, task_bytes);
}

}  // namespace gaso::cpu

#include "backend/cuda/backend.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/compile.hpp"
#include "backend/cuda/external.hpp"
#include "backend/cuda/network/loaded_network.hpp"
#include "backend/cuda/tables.hpp"
#include "backend/cuda/tasks/pass.hpp"
#include "backend/cuda/textures.hpp"
#include "base/cores.hpp"
#include "base/hash.hpp"
#include "base/recent.hpp"
#include "cuda/capture.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "gaso/cuda/module.hpp"
#include "graph/external.hpp"
#include "lower/runaway.hpp"

namespace gaso::gpu {
namespace {

cuda::Buffer<std::uint32_t> upload(const cuda::Context& context,
                                   const std::vector<std::uint32_t>& words) {
  cuda::Buffer<std::uint32_t> buffer(context, words.size());
  if (!words.empty()) cuda::copy(words, buffer, context);
  return buffer;
}

struct Code {
  cuda::Kernel kernel;
  int slots = 0;  // Blocks that the device runs at once.
};

// The kernels that are on a device, for any number of threads.
class Library {
 public:
  explicit Library(cuda::Context context) : context_(std::move(context)) {}

  const cuda::Context& context() const { return context_; }

  // For one that begins with `await_earlier_kernels`, which an older NVRTC leaves out.
  cuda::Kernel launching_early(const cuda::Kernel& kernel) const {
    const cuda::Properties& card = context_.properties();
    return cuda::nvrtc_version_for(card.architecture, card.driver).major >= 12
               ? kernel.launching_early()
               : kernel;
  }

  cuda::Kernel load(const lower::Kernel& plan, Alignment alignment, const DiskCache& cache) {
    const std::string source = source_of(plan, alignment);
    // A user's file may have several kernels, and include others from its folder.
    const std::string name =
        plan.external ? plan.external->file.string() + plan.external->kernel : "";
    return loaded_.get(digest(source) + name, [&] {
      const CompiledKernel compiled = compile_cached(plan, source, context_.properties(), cache);
      return cuda::Module::load(context_, compiled.code).kernel(compiled.symbol);
    });
  }

  cuda::Kernel load(const std::string& source, const DiskCache& cache) {
    return loaded_.get(digest(source), [&] {
      const CompiledKernel compiled = compile_cached(source, context_.properties(), cache);
      return cuda::Module::load(context_, compiled.code).kernel(compiled.symbol);
    });
  }

 private:
  cuda::Context context_;
  Recent<std::string, cuda::Kernel> loaded_{lower::most_loaded_kernels};
};

// A kernel's constants and code. The code for loosely aligned memory is made when first needed.
class LoadedKernel {
 public:
  LoadedKernel(std::shared_ptr<Library> library, const lower::Kernel& plan, DiskCache cache)
      : library_(std::move(library)),
        plan_(plan),
        cache_(std::move(cache)),
        pass_(plan.task && plan.network() == nullptr ? pass_kernel(plan) : PassKernel{}),
        constants_(upload(library_->context(), constant_data(plan))) {
    if (const cuda::Context& context = library_->context(); plan.network() != nullptr)
      network_.emplace(context, *plan.network(), tensor_cores_of(context.properties()));
    for (std::size_t index = 0; index < plan.tables.size(); ++index) {
      if (plan.tables[index]->texture)
        textures_.emplace(index, upload_texture(library_->context(), *plan.tables[index]));
    }
  }

  // They come before any launch. Each may be on a thread of its own.
  std::vector<std::function<void()>> loading_jobs() {
    if (!network_) return {[this] { variants_[Alignment{}.variant()] = load({}); }};
    return network_->loading_jobs(
        [this](const StepKernel& step) { return library_->load(step.source, cache_); });
  }

  const lower::Kernel& plan() const { return plan_; }
  const PassKernel& pass() const { return pass_; }
  const std::optional<LoadedNetwork>& network() const { return network_; }

  ArgumentBlock argument_block() const {
    ArgumentBlock block(plan_, constants_.data());
    for (const auto& [table, texture] : textures_) block.set_texture(table, texture.native());
    return block;
  }

  const Code& code_for(Alignment alignment) const {
    std::optional<Code>& variant = variants_[alignment.variant()];
    if (alignment == Alignment{}) return *variant;
    const std::scoped_lock lock(mutex_);
    if (!variant) variant = load(alignment);
    return *variant;
  }

 private:
  Code load(Alignment alignment) const {
    Code code{library_->load(plan_, alignment, cache_)};
    if (!plan_.external) code.kernel = library_->launching_early(code.kernel);
    if (plan_.phases.back().slides) {
      code.slots =
          code.kernel.occupancy(plan_.threads, dynamic_shared_bytes(plan_, alignment)).blocks *
          library_->context().properties().multiprocessors;
    }
    return code;
  }

  std::shared_ptr<Library> library_;
  const lower::Kernel& plan_;
  DiskCache cache_;
  PassKernel pass_;
  std::optional<LoadedNetwork> network_;
  cuda::Buffer<std::uint32_t> constants_;
  std::map<std::size_t, cuda::Texture> textures_;  // By their place among the tables.
  mutable std::mutex mutex_;
  mutable std::array<std::optional<Code>, Alignment::variants> variants_;
};

// The code of a whole plan.
struct LoadedPlan {
  std::deque<LoadedKernel> kernels;
  std::optional<cuda::Kernel> tables;
  int table_capacity = 0;
  std::int64_t task_bytes = 0;
};

class CudaQueue final : public lower::Queue {
 public:
  CudaQueue(const LoadedPlan& plan, const cuda::Context& context, CUstream_st* stream)
      : plan_(plan),
        kernels_(plan.kernels),
        stream_(context, stream),
        table_jobs_(plan.table_capacity) {
    grown(task_scratch_, plan.task_bytes);
    for (const LoadedKernel& loaded : kernels_) {
      blocks_.push_back(loaded.argument_block());
      if (loaded.plan().open_ended.empty()) continue;
      if (!alarms_) std::ranges::fill(alarms_.emplace(context, kernels_.size()), 0);
      blocks_.back().set_alarm(alarms_->data() + blocks_.size() - 1);
    }
  }

  std::byte* scratch(std::int64_t bytes) override {
    if (stream_.native() != nullptr)
      was_captured_ = was_captured_ || cuda::detail::is_capturing(stream_);
    return grown(scratch_, bytes);
  }
  bool was_captured() const override { return was_captured_; }

  void start(const lower::Work& work) override {
    if (plan_.tables) launch_tables(*plan_.tables, work.tables, table_jobs_, stream_);
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      if (raised_alarm() != nullptr) wait();
      if (!work.kernels[index].empty()) launch(index, work.kernels[index]);
    }
  }

  void wait() override {
    stream_.synchronize();
    if (const lower::Kernel* kernel = raised_alarm()) {
      std::ranges::fill(*alarms_, 0);
      lower::reject_runaway(*kernel);
    }
  }

 private:
  using Memory = std::vector<cuda::Buffer<std::byte>>;  // The last is in use.

  std::byte* grown(Memory& memory, std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (memory.empty() || memory.back().size() < bytes) {
      const cuda::detail::RelaxedCapture relaxed(stream_.context().device());
      if (!memory.empty()) bytes += bytes / 4;
      if (!was_captured_) memory.clear();
      memory.emplace_back(stream_.context(), bytes);
    }
    return memory.back().data();
  }

  void launch(std::size_t index, std::span<const lower::Arguments> runs) {
    const LoadedKernel& loaded = kernels_[index];
    const lower::Kernel& plan = loaded.plan();
    if (const std::optional<LoadedNetwork>& network = loaded.network()) {
      for (const lower::Arguments& run : runs) {
        for (int frame = 0; frame < run.frames; ++frame)
          network->launch(run.planes, frame, grown(task_scratch_, plan_.task_bytes), stream_);
      }
      return;
    }
    if (plan.task) return launch_passes(loaded, runs);
    if (plan.external) {
      for (const lower::Arguments& run : runs)
        launch_external(loaded.code_for({}).kernel, *run.kernel, run, stream_);
      return;
    }
    const Alignment alignment = alignment_of(plan, runs);
    const Code& code = loaded.code_for(alignment);
    const auto launch_one = [&](Size blocks, int frames) {
      const auto extent = [](auto... sides) {
        return cuda::Extent{static_cast<std::size_t>(sides)...};
      };
      code.kernel.launch_packed({extent(blocks.width, blocks.height, frames), extent(plan.threads),
                                 dynamic_shared_bytes(plan, alignment)},
                                stream_, blocks_[index].bytes());
    };
    blocks_[index].for_each_launch(runs, code.slots, std::cref(launch_one));
  }

  void launch_passes(const LoadedKernel& loaded, std::span<const lower::Arguments> runs) {
    std::byte* scratch = grown(
        task_scratch_, loaded.plan().remake_task ? pass_scratch_bytes(runs) : plan_.task_bytes);
    launch_pass(loaded.code_for({}).kernel, loaded.pass(), runs, scratch, pass_block_, stream_);
  }

  // The first kernel that has given up on a loop, if any has yet.
  const lower::Kernel* raised_alarm() {
    for (std::size_t index = 0; alarms_ && index < alarms_->size(); ++index) {
      if (std::atomic_ref((*alarms_)[index]).load() != 0) return &kernels_[index].plan();
    }
    return nullptr;
  }

  const LoadedPlan& plan_;
  const std::deque<LoadedKernel>& kernels_;
  cuda::StreamRef stream_;
  Memory scratch_;
  Memory task_scratch_;
  bool was_captured_ = false;
  std::vector<lower::TableJob> table_jobs_;
  std::vector<std::int64_t> pass_block_ = std::vector<std::int64_t>(32);
  std::optional<cuda::PinnedBuffer<int>> alarms_;  // For each kernel, if any is open-ended.
  std::vector<ArgumentBlock> blocks_;
};

class CudaExecutable final : public lower::Executable {
 public:
  CudaExecutable(const std::shared_ptr<Library>& library, const lower::Plan& plan,
                 const DiskCache& cache)
      : context_(library->context()), loaded_{.task_bytes = pass_scratch_bytes(plan)} {
    std::vector<std::function<void()>> jobs;
    for (const lower::Kernel& kernel : plan.kernels) {
      LoadedKernel& loaded = loaded_.kernels.emplace_back(library, kernel, cache);
      std::ranges::move(loaded.loading_jobs(), std::back_inserter(jobs));
      if (const std::optional<LoadedNetwork>& network = loaded.network())
        loaded_.task_bytes = std::max(loaded_.task_bytes, network->scratch_bytes());
    }
    if (!plan.table_slots.empty()) {
      loaded_.table_capacity = table_capacity(plan);
      jobs.emplace_back([&] {
        loaded_.tables =
            library->launching_early(library->load(table_source(loaded_.table_capacity), cache));
      });
    }
    const std::size_t count = jobs.size();
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      // The caller may be beside a capture, which another thread's loading must not break.
      const cuda::detail::RelaxedCapture relaxed(context_.device());
      for (std::size_t index = 0; (index = next++) < count;) jobs[index]();
    };
    const std::size_t threads = std::min<std::size_t>(count, core_count());
    std::vector<std::future<void>> others;
    while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& other : others) other.get();
  }

  std::unique_ptr<lower::Queue> make_queue(CUstream_st* stream) const override {
    return std::make_unique<CudaQueue>(loaded_, context_, stream);
  }
  std::int64_t scratch_bytes() const override { return loaded_.task_bytes; }

 private:
  cuda::Context context_;
  LoadedPlan loaded_;
};

class CudaBackend final : public lower::Backend {
 public:
  explicit CudaBackend(int index) : context_(cuda::Context::primary(cuda::Device(index))) {}

  Device device() const override { return Device::cuda(context_.device().index()); }

  lower::Target target() const override {
    const cuda::Properties& card = context_.properties();
    check_can_run(card);
    lower::Target target = target_for(card.architecture);
    if (cuda::nvrtc_version_for(card.architecture, card.driver) >= cuda::Version{12, 1}) {
      target.argument_bytes = static_cast<int>(card.max_argument_bytes);
    }
    return target;
  }

  std::unique_ptr<lower::Executable> compile(const lower::Plan& plan,
                                             const DiskCache& cache) const override {
    return std::make_unique<CudaExecutable>(library_, plan, cache);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const override {
    const auto buffer = std::make_shared<cuda::Buffer<std::byte>>(context_, bytes);
    return {buffer, buffer->data()};
  }

  void copy(const ConstView& from, const View& to) const override {
    for (int plane = 0; plane < from.layout.format.plane_count(); ++plane) {
      for (int frame = 0; frame < from.layout.frames; ++frame) {
        copy_rows(from.planes[plane], to.planes[plane], frame, plane_row_bytes(from.layout, plane),
                  plane_rows(from.layout, plane));
      }
    }
    cuda::StreamRef(context_).synchronize();
  }

  void start_copy(const void* from, void* to, std::size_t bytes) const override {
    cuda::copy_async(cuda::DeviceSpan(static_cast<const std::byte*>(from), bytes),
                     cuda::DeviceSpan(static_cast<std::byte*>(to), bytes), context_);
  }

  double time(const std::function<void()>& start) const override {
    return cuda::time_milliseconds(context_, start);
  }

 private:
  // The driver has no negative pitches, so such images go a row at a time.
  void copy_rows(const BasicPlane<const std::byte>& from, const lower::Plane& to, int frame,
                 std::size_t row_bytes, int rows) const {
    const int at_once = from.row_stride < 0 || to.row_stride < 0 ? 1 : rows;
    const cuda::Extent extent{row_bytes, static_cast<std::size_t>(at_once)};
    for (int y = 0; y < rows; y += at_once) {
      cuda::copy_async(
          cuda::Pitched(from.row(y, frame), extent, at_once == 1 ? 0 : from.row_stride),
          cuda::Pitched(to.row(y, frame), extent, at_once == 1 ? 0 : to.row_stride), context_);
    }
  }

  cuda::Context context_;
  std::shared_ptr<Library> library_ = std::make_shared<Library>(context_);
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(int device_index) {
  return std::make_shared<CudaBackend>(device_index);
}

}  // namespace gaso::gpu

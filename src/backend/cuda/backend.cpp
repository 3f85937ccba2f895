#include "backend/cuda/backend.hpp"

#include <algorithm>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/compile.hpp"
#include "backend/cuda/external.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "gaso/cuda/module.hpp"

namespace gaso::gpu {
namespace {

struct LoadedKernel {
  const lower::Kernel* plan;
  cuda::Kernel kernel;
  cuda::Buffer<std::uint32_t> constants;
};

class CudaQueue final : public lower::Queue {
 public:
  CudaQueue(const std::vector<LoadedKernel>& kernels, cuda::StreamRef stream)
      : kernels_(kernels), stream_(std::move(stream)) {
    for (const LoadedKernel& loaded : kernels)
      blocks_.emplace_back(*loaded.plan, loaded.constants.data());
  }

  void launch(std::size_t index, const lower::Arguments& arguments) override {
    const lower::Kernel& plan = *kernels_[index].plan;
    if (plan.external) return launch_external(kernels_[index].kernel, plan, arguments, stream_);
    ArgumentBlock& block = blocks_[index];
    block.set(arguments);
    for (int frame = 0, frames = 0; frame < arguments.frames; frame += frames) {
      for (int row = 0; row < plan.grid.height; row += longest_grid_side) {
        frames = block.set_origin(arguments, row, frame);
        const cuda::Extent grid{static_cast<std::size_t>(plan.grid.width),
                                std::min<std::size_t>(plan.grid.height - row, longest_grid_side),
                                static_cast<std::size_t>(frames)};
        kernels_[index].kernel.launch_packed({grid,
                                              {static_cast<std::size_t>(plan.threads)},
                                              static_cast<std::size_t>(plan.tile_bytes)},
                                             stream_, block.bytes());
      }
    }
  }

  void wait() override { stream_.synchronize(); }

 private:
  const std::vector<LoadedKernel>& kernels_;
  cuda::StreamRef stream_;
  std::vector<ArgumentBlock> blocks_;
};

class CudaExecutable final : public lower::Executable {
 public:
  CudaExecutable(cuda::Context context, const lower::Plan& plan, const DiskCache& cache)
      : context_(std::move(context)) {
    const std::vector compiled = compile_plan(plan, context_.properties().architecture, cache);
    for (std::size_t index = 0; index < compiled.size(); ++index) {
      const std::vector<std::uint32_t> data = constant_data(plan.kernels[index]);
      kernels_.push_back({&plan.kernels[index],
                          cuda::Module::from_cubin(context_, compiled[index].code.cubin)
                              .kernel(compiled[index].symbol),
                          {context_, data.size()}});
      if (!data.empty()) cuda::copy(data, kernels_.back().constants, context_);
    }
  }

  std::unique_ptr<lower::Queue> make_queue(CUstream_st* stream) const override {
    return std::make_unique<CudaQueue>(kernels_, cuda::StreamRef(context_, stream));
  }

 private:
  cuda::Context context_;
  std::vector<LoadedKernel> kernels_;
};

class CudaBackend final : public lower::Backend {
 public:
  explicit CudaBackend(int index) : context_(cuda::Context::primary(cuda::Device(index))) {}

  Device device() const override { return Device::cuda(context_.device().index()); }

  lower::Target target() const override {
    lower::Target target = target_for(context_.properties().architecture);
    if (!cuda::why_no_nvrtc() && cuda::nvrtc_version() >= cuda::Version{12, 1}) {
      target.argument_bytes = static_cast<int>(context_.properties().max_argument_bytes);
    }
    return target;
  }

  std::unique_ptr<lower::Executable> compile(const lower::Plan& plan,
                                             const DiskCache& cache) const override {
    return std::make_unique<CudaExecutable>(context_, plan, cache);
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
};

}  // namespace

std::shared_ptr<const lower::Backend> make_backend(int device_index) {
  return std::make_shared<CudaBackend>(device_index);
}

}  // namespace gaso::gpu

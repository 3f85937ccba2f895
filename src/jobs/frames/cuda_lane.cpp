// Uploads, kernels and downloads each have a stream, and each frame has buffers of its own.
#include <vector>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/host_link.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/layout.hpp"
#include "jobs/frames/lane.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace gaso::jobs {
namespace {

template <class Buffer>
video::MemoryPool pool_of(const cuda::Context& context) {
  return video::MemoryPool([context](std::size_t bytes) {
    const auto buffer = std::make_shared<Buffer>(context, bytes);
    return std::shared_ptr<void>(buffer, buffer->data());
  });
}

void start_copy(const ConstView& from, const View& to, const cuda::StreamRef& stream) {
  const Layout& layout = from.layout;
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
      const cuda::Extent extent{static_cast<std::size_t>(plane_row_bytes(layout, plane)),
                                static_cast<std::size_t>(plane_rows(layout, plane))};
      const auto& source = from.planes[plane];
      const auto& target = to.planes[plane];
      cuda::copy_async(cuda::Pitched(source.row(0, frame), extent, source.row_stride),
                       cuda::Pitched(target.row(0, frame), extent, target.row_stride), stream);
    }
  }
}

// Some work on a stream.
struct Span {
  explicit Span(const cuda::Context& context) : begin(context), end(context, {.sleep = true}) {}

  template <class Enqueue>
  void run(const cuda::StreamRef& stream, const Span* after, Enqueue enqueue) const {
    if (after != nullptr) stream.wait(after->end);
    begin.record(stream);
    enqueue();
    end.record(stream);
  }

  double seconds() const { return end.milliseconds_since(begin) / 1e3; }

  cuda::Event begin;
  cuda::Event end;
};

// One frame on its way. Its memory goes back to the pools only when the GPU has done with it.
struct Flight {
  explicit Flight(const cuda::Context& owner)
      : context(owner), upload(owner), filter(owner), download(owner) {}
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() {
    try {
      if (!landed) context.synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the GPU has stopped then too.
    }
  }

  cuda::Context context;
  Span upload;
  Span filter;
  Span download;
  std::vector<std::shared_ptr<const void>> memory;
  bool landed = false;
};

class CudaLane final : public Lane {
 public:
  CudaLane(int device, AddTime add_time)
      : add_time_(std::move(add_time)), context_(cuda::Context::primary(cuda::Device(device))) {}

  Device device() const override { return Device::cuda(context_.device().index()); }
  video::MemoryPool input_memory() const override { return host_inputs_; }

  std::optional<video::GpuDecoding> decoding() const override {
    return video::GpuDecoding{device().index, context_.native(), uploads_.native()};
  }

  void use(const Program& program) override {
    finish();
    runner_ = program.runner(kernels_.native());
    output_ = program.output_layout();
  }

  Started start(const video::Frame& frame, Variables variables) override {
    const auto flight = std::make_shared<Flight>(context_);
    flight->memory.push_back(frame.owner);
    const bool on_host = frame.view.device == Device::cpu();
    ConstView input = frame.view;
    if (on_host) {
      const bool is_pinned = host_inputs_.has_lent(input.planes[0].data);
      const ConstView pinned = is_pinned ? input : staged(input, *flight);
      const View uploaded = on_device(input.layout, device_inputs_, *flight);
      flight->upload.run(uploads_, nullptr, [&] { start_copy(pinned, uploaded, uploads_); });
      input = uploaded;
    } else {
      flight->upload.end.record(uploads_);
    }
    const View output = on_device(output_, device_outputs_, *flight);
    flight->filter.run(kernels_, &flight->upload, [&] { runner_->run(input, output, variables); });

    const std::shared_ptr<void> samples = host_outputs_.take(packed_size(output_));
    const View result = packed_view(samples.get(), output_);
    flight->memory.push_back(samples);
    flight->download.run(downloads_, &flight->filter,
                         [&] { start_copy(output, result, downloads_); });
    return {result, samples, [flight, on_host, add_time = add_time_] {
              flight->download.end.synchronize();
              flight->landed = true;
              if (on_host) add_time("upload", flight->upload.seconds());
              add_time("filter", flight->filter.seconds());
              add_time("download", flight->download.seconds());
            }};
  }

  void finish() override {
    if (runner_) runner_->wait();
  }

 private:
  // A copy from memory that is not pinned would hold up the host, and go at half the speed.
  ConstView staged(const ConstView& input, Flight& flight) {
    const Stopwatch watch;
    const std::shared_ptr<void> samples = host_inputs_.take(packed_size(input.layout));
    const View view = packed_view(samples.get(), input.layout);
    engine::copy_for_upload(input, view);
    flight.memory = {samples};
    add_time_("pin", watch.seconds());
    return view;
  }

  View on_device(const Layout& layout, const video::MemoryPool& pool, Flight& flight) const {
    const std::shared_ptr<void> samples =
        pool.take(aligned_size(layout, engine::device_row_alignment));
    flight.memory.push_back(samples);
    return aligned_view(samples.get(), layout, device(), engine::device_row_alignment);
  }

  AddTime add_time_;
  cuda::Context context_;
  cuda::Stream uploads_{context_};
  cuda::Stream kernels_{context_};
  cuda::Stream downloads_{context_};
  video::MemoryPool host_inputs_ = pool_of<cuda::PinnedBuffer<std::byte>>(context_);
  video::MemoryPool host_outputs_ = pool_of<cuda::PinnedBuffer<std::byte>>(context_);
  video::MemoryPool device_inputs_ = pool_of<cuda::Buffer<std::byte>>(context_);
  video::MemoryPool device_outputs_ = pool_of<cuda::Buffer<std::byte>>(context_);
  std::optional<Runner> runner_;
  Layout output_;
};

}  // namespace

std::unique_ptr<Lane> make_cuda_lane(int device, AddTime add_time) {
  return std::make_unique<CudaLane>(device, std::move(add_time));
}

}  // namespace gaso::jobs

// Uploads, kernels and downloads each have a stream, and each frame has buffers of its own.
#include <deque>
#include <vector>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/pieces.hpp"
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

// One frame on its way to the kernels, or from them. Its memory goes back to the pools only when
// the GPU has done with it.
struct Flight {
  explicit Flight(const cuda::Context& owner) : context(owner), copy(owner), filter(owner) {}
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() {
    try {
      if (!landed) context.synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the GPU has stopped then too.
    }
  }

  cuda::Context context;
  Span copy;
  Span filter;
  std::vector<std::shared_ptr<const void>> memory;
  bool is_copied = false;
  bool landed = false;
};

class CudaLane final : public Lane {
 public:
  CudaLane(int device, AddTime add_time)
      : add_time_(std::move(add_time)), context_(cuda::Context::primary(cuda::Device(device))) {}

  Device device() const override { return Device::cuda(context_.device().index()); }
  CUstream_st* stream() const override { return kernels_.native(); }
  video::MemoryPool input_memory() const override { return host_inputs_; }

  std::optional<video::GpuQueue> decoding() const override {
    return video::GpuQueue{device().index, context_.native(), uploads_.native()};
  }

  void keep_results() override { keeps_results_ = true; }

  void start(engine::ClipRunner& runner, const video::Frame* frame, const Take& take) override {
    constexpr std::size_t most_arrivals = 2;
    Flight& arrival = arrivals_.emplace_back(context_);
    const video::Frame input = frame != nullptr ? uploaded(*frame, arrival) : video::Frame{};
    // Results are handed on afterwards where they can be, so that waiting for room is not timed.
    std::optional<Started> latest;
    const auto emit = [&](const video::Frame& result) {
      if (latest) take(std::move(*latest));
      latest = keeps_results_ ? Started{result} : downloaded(result);
    };
    arrival.filter.run(kernels_, frame != nullptr ? &arrival.copy : nullptr,
                       [&] { frame != nullptr ? runner.push(input, emit) : runner.flush(emit); });
    if (latest) take(std::move(*latest));
    for (; arrivals_.size() > (frame != nullptr ? most_arrivals : 0); arrivals_.pop_front()) {
      Flight& oldest = arrivals_.front();
      oldest.filter.end.synchronize();
      oldest.landed = true;
      if (oldest.is_copied) add_time_("upload", oldest.copy.seconds());
      add_time_("filter", oldest.filter.seconds());
    }
  }

 private:
  video::Frame uploaded(video::Frame frame, Flight& flight) {
    flight.memory.push_back(frame.owner);
    if (frame.view.device != Device::cpu()) {
      flight.copy.end.record(uploads_);
      return frame;
    }
    const bool is_pinned = host_inputs_.has_lent(frame.view.planes[0].data);
    const ConstView pinned = is_pinned ? frame.view : staged(frame.view, flight);
    const View room = on_device(pinned.layout, flight);
    flight.copy.run(uploads_, nullptr, [&] { start_copy(pinned, room, uploads_); });
    flight.is_copied = true;
    frame.view = room;
    frame.owner = flight.memory.back();
    return frame;
  }

  Started downloaded(video::Frame frame) {
    const auto flight = std::make_shared<Flight>(context_);
    const std::shared_ptr<void> samples = host_outputs_.take(packed_size(frame.view.layout));
    const View room = packed_view(samples.get(), frame.view.layout);
    flight->memory = {frame.owner, samples};
    flight->filter.end.record(kernels_);
    flight->copy.run(downloads_, &flight->filter,
                     [&] { start_copy(frame.view, room, downloads_); });
    frame.view = room;
    frame.owner = samples;
    return {frame, [flight, add_time = add_time_] {
              flight->copy.end.synchronize();
              flight->landed = true;
              add_time("download", flight->copy.seconds());
            }};
  }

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

  View on_device(const Layout& layout, Flight& flight) const {
    const std::shared_ptr<void> samples =
        device_inputs_.take(aligned_size(layout, engine::device_row_alignment));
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
  std::deque<Flight> arrivals_;
  bool keeps_results_ = false;
};

}  // namespace

std::unique_ptr<Lane> make_cuda_lane(int device, AddTime add_time) {
  return std::make_unique<CudaLane>(device, std::move(add_time));
}

}  // namespace gaso::jobs

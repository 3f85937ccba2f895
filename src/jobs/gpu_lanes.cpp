#include "jobs/gpu_lanes.hpp"

#include <algorithm>

#include "engine/program_state.hpp"
#include "engine/staging.hpp"
#include "pictures/jpeg_decode.hpp"

namespace gaso::jobs {

struct GpuLanes::Decoder {
  // The files of a folder differ in size much more than batches do.
  static constexpr double slack = 2.5;

  Decoder(const jpeg::Kernels& kernels, Device device)
      : link(engine::HostLink::to(device)), stream(kernels.context()), batch(kernels, slack) {}

  std::shared_ptr<engine::HostLink> link;
  cuda::Stream stream;
  jpeg::Batch batch;
};

struct GpuLanes::Filter {
  explicit Filter(const Program& program)
      : compiled(program.state().compiled),
        stream(cuda::Context::primary(cuda::Device(program.device().index))),
        runner(program.runner(stream.native())) {}

  std::shared_ptr<const engine::Compiled>
      compiled;  // The runner takes every size that this serves.
  cuda::Stream stream;
  Runner runner;
  bool is_heavy = false;
};

void GpuLanes::start_decoder(Device device) {
  device_ = device;
  kernels_ = jpeg::start_loading_kernels(device.index);
}

bool GpuLanes::can_decode() const {
  if (!kernels_.valid() || kernels_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return false;
  try {
    kernels_.get();
    return true;
  } catch (const Error&) {
    return false;  // If that device was asked for, filtering says what is wrong with it.
  }
}

std::optional<pictures::Decoded> GpuLanes::decode(const jpeg::Header& header,
                                                  std::string_view file) {
  std::list<std::shared_ptr<Decoder>> own;
  std::unique_lock lock(mutex_);
  if (!decoders_.empty()) own.splice(own.begin(), decoders_, decoders_.begin());
  lock.unlock();
  if (own.empty()) own.push_back(std::make_shared<Decoder>(kernels_.get(), device_));
  Decoder& lane = *own.front();
  std::optional<pictures::Decoded> decoded;
  lane.batch.begin({&header, 1});
  if (header.suits_gpu() && lane.batch.stage(0, file)) {
    Image image = lane.link->borrow(header.layout());
    lane.batch.launch(std::array{jpeg::Target{image}}, lane.stream);
    if (lane.batch.statuses()[0] == jpeg::Status::decoded)
      decoded = pictures::with_jpeg_metadata(std::move(image), file);
  }
  lock.lock();
  decoders_.splice(decoders_.begin(), own);
  return decoded;
}

void GpuLanes::run(const Program& program, const ConstView& input, const View& output,
                   Variables variables) {
  // Such as a network. It fills the card by itself, and a copy for each thread might not fit there.
  constexpr std::size_t heavy_bytes = 256 << 20;
  const bool is_heavy = program.scratch_bytes() >= heavy_bytes;
  const auto turn = is_heavy ? std::unique_lock(heavy_turn_) : std::unique_lock<std::mutex>();
  std::list<std::shared_ptr<Filter>> own;
  std::unique_lock lock(mutex_);
  const auto idle = std::ranges::find(filters_, program.state().compiled, &Filter::compiled);
  if (idle != filters_.end()) own.splice(own.begin(), filters_, idle);
  if (is_heavy) std::erase_if(filters_, [](const auto& other) { return other->is_heavy; });
  lock.unlock();
  if (own.empty()) own.push_back(std::make_shared<Filter>(program));
  Filter& lane = *own.front();
  lane.is_heavy = is_heavy;
  lane.runner.reset();
  engine::Staging(program, variables).run(lane.runner, input, output);
  lane.runner.wait();
  constexpr std::size_t plans_for_a_thread = 4;
  lock.lock();
  filters_.splice(filters_.begin(), own);
  if (filters_.size() > plans_for_a_thread * threads_)
    own.splice(own.begin(), filters_, std::prev(filters_.end()));
  lock.unlock();
}

}  // namespace gaso::jobs

#include "jobs/gpu_decoding.hpp"

#include "pictures/formats.hpp"
#include "pictures/jpeg_decode.hpp"

namespace gaso::jobs {
namespace {

// A core decodes so much of JPEG files in the time that compiling the kernels takes.
constexpr std::int64_t bytes_worth_compiling = 32 << 20;

}  // namespace

void GpuDecoding::follow(Device device) {
  const std::scoped_lock lock(mutex_);
  if (device.kind == Device::Kind::cuda) gpu_ = device;
}

std::unique_ptr<GpuDecoding::Lane> GpuDecoding::take_lane(std::int64_t file_bytes) {
  const std::scoped_lock lock(mutex_);
  if (!gpu_) return nullptr;
  if (!kernels_.valid()) {
    if (file_bytes * files_per_thread_ >= bytes_worth_compiling)
      kernels_ = jpeg::start_loading_kernels(gpu_->index);
    return nullptr;
  }
  if (kernels_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return nullptr;
  if (idle_.empty()) return std::make_unique<Lane>(kernels_.get(), *gpu_);
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

std::optional<pictures::Decoded> GpuDecoding::decode(std::string_view file) {
  std::unique_ptr<Lane> lane =
      pictures::jpeg_codec.recognises(file) ? take_lane(std::ssize(file)) : nullptr;
  if (!lane) return {};
  std::optional<pictures::Decoded> decoded;
  const std::array header{jpeg::read_header(file)};
  lane->batch.begin(header);
  if (header[0].suits_gpu() && lane->batch.stage(0, file)) {
    Image image = allocate(header[0].layout(), lane->device);
    lane->batch.launch(std::array{jpeg::Target{image}}, lane->stream);
    if (lane->batch.statuses()[0] == jpeg::Status::decoded)
      decoded = pictures::with_jpeg_metadata(std::move(image), file);
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(lane));
  return decoded;
}

}  // namespace gaso::jobs

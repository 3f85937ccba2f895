#pragma once

#include <future>
#include <mutex>

#include "jpeg/batch.hpp"
#include "pictures/load.hpp"

namespace gaso::jobs {

// Decodes the JPEG files of a job on its GPU, for any number of threads. The pixels are the host's,
// so that decodes them until the kernels are loaded, and all of them if the job is short.
class GpuDecoding {
 public:
  explicit GpuDecoding(std::int64_t files_per_thread) : files_per_thread_(files_per_thread) {}

  // Where the latest picture was filtered.
  void follow(Device device);
  // See pictures::OtherDecoder. The image is upright, and on the GPU.
  std::optional<pictures::Decoded> decode(std::string_view file);

 private:
  struct Lane {
    Lane(const jpeg::Kernels& kernels, Device gpu)
        : device(gpu), stream(kernels.context()), batch(kernels) {}

    Device device;
    cuda::Stream stream;
    jpeg::Batch batch;
  };

  // Null if the host is to decode the file.
  std::unique_ptr<Lane> take_lane(std::int64_t file_bytes);

  const std::int64_t files_per_thread_;
  std::mutex mutex_;
  std::optional<Device> gpu_;
  std::shared_future<jpeg::Kernels> kernels_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace gaso::jobs

#pragma once

#include <future>
#include <list>
#include <mutex>

#include "engine/host_link.hpp"
#include "gaso/program.hpp"
#include "jpeg/batch.hpp"
#include "pictures/codec.hpp"

namespace gaso::jobs {

// A GPU's work on the pictures of a job, for any number of threads. Each picture has a stream to
// itself, and memory that an earlier one has left, since freeing any makes the whole device wait.
class GpuLanes {
 public:
  explicit GpuLanes(int threads) : threads_(threads) {}

  // Starts the device, and loads the JPEG decoder, on another thread.
  void start_decoder(Device device);
  // It stays false if the device cannot be used.
  bool can_decode() const;
  // The host's very pixels, upright and on the GPU; or nothing, for a file that is left to the
  // host.
  std::optional<pictures::Decoded> decode(const jpeg::Header& header, std::string_view file);

  // For a program on CUDA. Each image may be on the host or there. It waits.
  void run(const Program& program, const ConstView& input, const View& output, Variables variables);

 private:
  struct Decoder;
  struct Filter;

  const std::size_t threads_;
  Device device_;
  std::shared_future<jpeg::Kernels> kernels_;
  std::mutex mutex_;
  std::mutex heavy_turn_;
  std::list<std::shared_ptr<Decoder>> decoders_;  // Those that are idle.
  std::list<std::shared_ptr<Filter>> filters_;    // Likewise, with the latest first.
};

}  // namespace gaso::jobs

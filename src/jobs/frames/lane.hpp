// Takes frames through a ClipRunner and back to host memory, on one device.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/clip_runner.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

// Told of time that a stage was busy, from any thread.
using AddTime = std::function<void(std::string_view stage, double seconds)>;

struct Started {
  video::Frame frame;
  // If set, the frame is ready once this has returned. It may be called on another thread.
  std::function<void()> wait;
};

class Lane {
 public:
  using Take = std::function<void(Started)>;

  virtual ~Lane() = default;

  virtual Device device() const = 0;
  // For the runner to queue its work on.
  virtual CUstream_st* stream() const { return nullptr; }
  // Frames in this memory need no further copy on the host.
  virtual video::MemoryPool input_memory() const = 0;
  // With these a reader decodes straight onto the device.
  virtual std::optional<video::GpuQueue> decoding() const { return std::nullopt; }

  // Results then stay on the device, ready in the order of its stream.
  virtual void keep_results() {}
  // Without a frame, it ends the clip. On a GPU it returns at once, so that one frame's copies
  // overlap another's kernels.
  virtual void start(engine::ClipRunner& runner, const video::Frame* frame, const Take& take) = 0;
};

std::unique_ptr<Lane> make_lane(Device device, AddTime add_time);
std::unique_ptr<Lane> make_cuda_lane(int device, AddTime add_time);

}  // namespace gaso::jobs

// Takes frames through a runner and back to host memory, on one device.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "gaso/program.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

// Told of time that a stage was busy, from any thread.
using AddTime = std::function<void(std::string_view stage, double seconds)>;

struct Started {
  ConstView result;
  std::shared_ptr<const void> owner;
  // If set, `result` is ready once this has returned. It may be called on another thread.
  std::function<void()> wait;
};

class Lane {
 public:
  virtual ~Lane() = default;

  virtual Device device() const = 0;
  // Frames in this memory need no further copy on the host.
  virtual video::MemoryPool input_memory() const = 0;
  // With these a reader decodes straight onto the device.
  virtual std::optional<video::GpuDecoding> decoding() const { return std::nullopt; }

  // Frames from now on go through `program`.
  virtual void use(const Program& program) = 0;
  // On a GPU it returns at once, so that one frame's copies overlap another's kernels.
  virtual Started start(const video::Frame& frame, Variables variables) = 0;
  // Waits for every frame that was started, and throws if a kernel failed.
  virtual void finish() {}
};

std::unique_ptr<Lane> make_lane(Device device, AddTime add_time);
std::unique_ptr<Lane> make_cuda_lane(int device, AddTime add_time);

}  // namespace gaso::jobs

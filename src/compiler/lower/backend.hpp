// What the engine asks of a device.
#pragma once

#include <functional>
#include <memory>

#include "base/disk_cache.hpp"
#include "gaso/program.hpp"
#include "lower/plan.hpp"

namespace gaso::lower {

using Plane = BasicPlane<std::byte>;

// Kernels write only the planes that they are given to write.
inline Plane writable(const BasicPlane<const std::byte>& plane) {
  return {const_cast<std::byte*>(plane.data), plane.row_stride, plane.frame_stride};
}

// For one launch, in the order of the kernel's own lists. The planes of tiles are left empty.
struct Arguments {
  std::span<const Plane> planes;
  std::span<const std::uint32_t> uniforms;
  int frames = 1;
  bool frames_differ = false;       // If so, `uniforms` has the whole list for each frame in turn.
  std::span<const ConstView> list;  // The frames of an input that varies.

  std::span<const std::uint32_t> uniforms_of(int frame) const {
    const std::size_t count = frames_differ ? uniforms.size() / frames : uniforms.size();
    return uniforms.subspan(frames_differ ? frame * count : 0, count);
  }

  // Starting at that frame. `plane` is counted from the buffer's first.
  Plane plane_of(const Buffer& buffer, int plane, int frame) const {
    if (buffer.varies) return writable(list[frame].planes[buffer.view_plane + plane]);
    const Plane& whole = planes[buffer.first_plane + plane];
    return {whole.row(0, frame), whole.row_stride, whole.frame_stride};
  }
};

// Starts a plan's kernels, in order, without allocating.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void launch(std::size_t kernel, const Arguments& arguments) = 0;
  virtual void wait() = 0;
};

// A compiled plan, with its tables. The plan outlives it, and it outlives its queues.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual std::unique_ptr<Queue> make_queue(CUstream_st* stream) const = 0;
  // What each queue allocates for the plan's tasks.
  virtual std::int64_t scratch_bytes() const = 0;
};

inline constexpr std::size_t most_loaded_kernels = 256;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;
  virtual Target target() const = 0;
  // Plans that have the same code, as those of a general graph do, share what is loaded.
  virtual std::unique_ptr<Executable> compile(const Plan& plan, const DiskCache& cache) const = 0;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) const = 0;
  // Between this device and itself or the host. Waits.
  virtual void copy(const ConstView& from, const View& to) const = 0;

  // For benchmarks, on the default stream: the device's fastest copy, and the milliseconds that
  // it takes over the work that `start` starts.
  virtual void start_copy(const void* from, void* to, std::size_t bytes) const = 0;
  virtual double time(const std::function<void()>& start) const = 0;
};

}  // namespace gaso::lower

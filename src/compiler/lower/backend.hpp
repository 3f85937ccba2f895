// What the engine asks of a device.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/disk_cache.hpp"
#include "gaso/program.hpp"
#include "lower/plan.hpp"

namespace gaso::lower {

using Plane = BasicPlane<std::byte>;

// Kernels write only the planes that they are given to write.
inline Plane writable(const BasicPlane<const std::byte>& plane) {
  return {const_cast<std::byte*>(plane.data), plane.row_stride, plane.frame_stride};
}

// For one kernel and a run of frames that differ only by the strides between them. The lists are in
// the order of the kernel's own.
struct Arguments {
  const Kernel* kernel = nullptr;  // With these frames' sizes; it may lack its code.
  std::span<const Plane> planes;   // At the first of the frames. Those of tiles are left empty.
  std::span<const std::uint32_t> uniforms;
  std::span<const std::span<const std::uint32_t>> tables;  // Empty, unless the call makes it.
  int first_frame = 0;                                     // Its place in the batch.
  int frames = 1;
  std::optional<Part> part;  // If only that is to be computed; see parts.hpp.
  // For a strip of one frame, the rows that memory holds of each buffer. The planes point to where
  // row 0 would be, and a GPU must hold it. See strips.hpp.
  std::span<const Span> held_rows;

  // The columns (axis 0) or the rows of the blocks to compute.
  Span blocks(int axis) const {
    if (!part || (axis == 0 && kernel->phases.back().slides)) return {0, kernel->grid[axis]};
    const int length = kernel->block[axis];
    return {(*part)[axis].begin / length, ceil_div((*part)[axis].end, length)};
  }
  // For a device whose memory is the host's.
  std::span<const std::uint32_t> entries_of(std::size_t table) const {
    return tables[table].empty() ? kernel->tables[table]->bits : tables[table];
  }
  // `plane` is counted from the buffer's first, and `frame` from the run's.
  Plane plane_of(const Buffer& buffer, int plane, int frame) const {
    const Plane& first = planes[buffer.first_plane + plane];
    return {first.row(0, frame), first.row_stride, first.frame_stride};
  }
};

struct TableJob {
  tasks::WeightTable layout;
  std::uint32_t* memory = nullptr;
};

// One of the plan's tables, from the jobs that make a frame's. It is empty if no call makes it.
inline std::span<const std::uint32_t> entries_among(const Plan& plan,
                                                    std::span<const TableJob> jobs,
                                                    const ir::Table& table) {
  if (table.slot < 0) return {};
  const auto& [layout, memory] =
      jobs[std::ranges::find(plan.table_slots, table.slot) - plan.table_slots.begin()];
  return table.is_weights ? std::span(memory + layout.first_weight(), memory + layout.words())
                          : std::span(memory, memory + layout.first_weight());
}

// All that one call does: the tables to make, and then the runs of frames for each kernel. If a
// kernel has several, they are in order, and each is one frame unless `distinct_frames` is 0.
struct Work {
  std::vector<TableJob> tables;
  std::vector<std::vector<Arguments>> kernels;
};

// Starts a plan's kernels, in order. It allocates only to grow its memory.
class Queue {
 public:
  virtual ~Queue() = default;
  // For the next `start`. It may move when it grows, and then loses what it held.
  virtual std::byte* scratch(std::int64_t bytes) = 0;
  virtual void start(const Work& work) = 0;
  virtual void wait() = 0;
  // Whether a CUDA graph has recorded some of its work, and so may use its memory at any time.
  virtual bool was_captured() const { return false; }
};

// A compiled plan, with its tables. The plan outlives it, and it outlives its queues.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual std::unique_ptr<Queue> make_queue(CUstream_st* stream) const = 0;
  // What each queue allocates at first.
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

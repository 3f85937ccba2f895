// A plan's sizes, rectangles and scratch memory for one frame. No code changes.
//
//   the example, 500x375:   grid 4x47, interior 1 <= x < 30, a temporary of 512 bytes a row
//   a frame of 640x427:     grid 5x54, interior 1 <= x < 39, a temporary of 640 bytes a row
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// Counts the blocks that cover the kernel's result.
void fit_grid(Kernel& kernel);
// A CPU computes a block that is narrower than its vectors one pixel at a time.
void avoid_narrow_last_block(Kernel& kernel);

class Binding {
 public:
  struct Table {
    tasks::WeightTable layout;
    std::int64_t offset = 0;  // Among the bytes of this frame's tables.
  };

  // The plan outlives this.
  explicit Binding(const Plan& plan);

  // Throws if an image would be too large.
  void set(graph::Slots slots);

  // If it varies, it is a copy without the code.
  const Kernel& kernel(std::size_t index) const {
    return kernels_[index] ? *kernels_[index] : plan_->kernels[index];
  }
  // False if the frame's choices leave the kernel's result unread.
  bool needs(std::size_t kernel) const {
    return plan_->choices.empty() || is_read_[plan_->kernels[kernel].result().stage];
  }
  // For each kernel; see parts.hpp.
  std::span<const Part> parts();
  // The buffer that a chosen one stands for.
  const Buffer& chosen(const Buffer& buffer) const;
  // In the order of Plan::table_slots.
  std::span<const Table> tables() const { return tables_; }
  std::int64_t table_bytes() const { return table_bytes_; }
  // Of the temporaries whose size varies.
  std::int64_t temporary_bytes() const { return room_offsets_.back(); }

 private:
  void set(Kernel& kernel, Size planned_block, graph::Slots slots);
  void set(Buffer& buffer, graph::Slots slots);
  void choose(graph::Slots slots);

  const Plan* plan_;
  std::vector<std::optional<Kernel>> kernels_;
  std::vector<Buffer> chosen_;  // For each choice.
  std::vector<bool> is_read_;   // For each stage.
  std::vector<Part> parts_;
  bool has_parts_ = false;  // For the present slots.
  std::vector<Table> tables_;
  std::int64_t table_bytes_ = 0;
  std::vector<std::int64_t> room_offsets_;  // With the end of the last.
  std::vector<double> slots_;               // Those that it was last set to.
};

}  // namespace gaso::lower

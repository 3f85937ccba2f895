// The one argument of a generated kernel, as the source declares it and as the host fills it in.
#pragma once

#include "lower/backend.hpp"

namespace gaso::gpu {

inline constexpr int longest_grid_side = 65535;

// The declaration of `struct Arguments`, and of `Batch`, which is what a launch passes. They are
// the same unless frames may differ. Then a batch also carries each frame's own values, so that
// nothing is uploaded and a CUDA graph captures them. `for_frame(batch, frame)` gives the former.
std::string declare_arguments(const lower::Kernel& kernel);

// The kernel's tables and its tiles' rectangles, to be copied to the device in one piece.
std::vector<std::uint32_t> constant_data(const lower::Kernel& kernel);

class ArgumentBlock {
 public:
  // `constants` is where constant_data() lies on the device.
  ArgumentBlock(const lower::Kernel& kernel, const std::uint32_t* constants);

  void set_texture(std::size_t table, std::uint64_t texture);
  // An open-ended kernel sets this to 1 if it gives up on a loop.
  void set_alarm(int* alarm);
  // Fills the block in and calls `launch(blocks, frames)`. A grid has at most 65,535 rows and
  // frames, and a batch has limited room, so it may do so several times. `slots` are the blocks
  // that the device runs at once, or 0 for a sliding window to have the height in its plan.
  using Launch = std::function<void(Size blocks, int frames)>;
  void for_each_launch(std::span<const lower::Arguments> runs, int slots, const Launch& launch);
  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  template <class T>
  void put(std::size_t offset, const T& value);
  void set(const lower::Arguments& run);
  void record(int place);
  void launch_rows(lower::Span columns, lower::Span rows, int frames, int slots,
                   const Launch& launch);

  const lower::Kernel& kernel_;
  std::vector<std::size_t> own_words_;  // The offsets of those in a frame's record.
  int capacity_;                        // In records.
  std::vector<std::byte> bytes_;
};

}  // namespace gaso::gpu

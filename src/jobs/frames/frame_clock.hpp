#pragma once

#include <functional>
#include <optional>

#include "video/video.hpp"

namespace gaso::jobs {

// Fits the times of frames to what an output can say, so that the video keeps its length and pace.
//
// Where the rate is constant, frames are repeated or dropped. Elsewhere, times that only a coarse
// clock or a pulldown made uneven are evened out: 0, 42, 83 and 125 ms become frames of 1001/24000
// s.
class FrameClock {
 public:
  using Emit = std::function<void(const video::Frame&)>;

  FrameClock() = default;
  // Makes the stream's time base finer where it must be. `rounding` is how many of its units the
  // input's times may be off by.
  FrameClock(video::Stream& stream, Medium::Timing timing, int rounding);

  // Takes times in the stream's former time base.
  void push(video::Frame frame, const Emit& emit);
  void finish(const Emit& emit);
  bool has_repeated_or_dropped() const { return has_repeated_or_dropped_; }

 private:
  void even_out(video::Frame& frame);
  void repeat_until(double slot, const Emit& emit);
  void fill_slot(video::Frame frame, const Emit& emit);

  bool is_constant_ = false;
  std::int64_t scale_ = 1;
  std::int64_t start_ = 0;
  double period_ = 1;
  double tolerance_ = 0;
  double film_tolerance_ = 0;

  std::optional<std::int64_t> anchor_;  // The time from which periods are counted.
  std::int64_t first_slot_ = 0;
  std::int64_t filled_ = 0;
  std::optional<video::Frame> last_;
  bool has_repeated_or_dropped_ = false;
};

}  // namespace gaso::jobs

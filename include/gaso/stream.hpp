// Frames that follow each other, for chains that look ahead or change the number of frames.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gaso/program.hpp"

namespace gaso {

struct TimedFrame {
  Image image;
  double time = 0;  // In seconds.
};

struct StreamOptions {
  Rational rate{25, 1};          // Of the frames that are pushed.
  std::optional<Device> device;  // By default, the one that holds them.
  std::filesystem::path
      source;  // The file that `subtitles` reads and `text` names, if they need one.
};

// What Pipeline::stream returns. For one thread at a time.
class FrameStream {
 public:
  struct State;
  explicit FrameStream(std::unique_ptr<State> state);
  FrameStream(FrameStream&& other) noexcept;
  FrameStream& operator=(FrameStream&& other) noexcept;
  ~FrameStream();

  // Takes one frame or several, each like the first, and returns the results that are ready, on
  // the frames' device. It keeps no reference to what it is given. The frames follow at the
  // stream's rate, unless `times` has the seconds of each.
  std::vector<TimedFrame> push(const ConstView& frames, Variables variables = {},
                               std::span<const double> times = {});
  // Returns the rest. The next frame starts another clip, at time 0.
  std::vector<TimedFrame> flush();

 private:
  std::unique_ptr<State> state_;
};

}  // namespace gaso

#pragma once

#include <optional>

#include "engine/clip_runner.hpp"

namespace gaso::jobs {

// A video's frames as a program wants them: upright, filtered, and as RGB in place of YUV.
class ShownFrames {
 public:
  ShownFrames(const Pipeline& pipeline, const video::Stream& stream, Device device,
              engine::ClipOptions options);

  // They must last while frames come.
  void set(std::vector<Variable> variables);
  // Compiles, unless the frame is like the one before; which ends the clip so far, through `emit`.
  engine::ClipRunner& runner_for(const video::Frame& frame, const filters::EmitFrame& emit);
  void push(const video::Frame& frame, const filters::EmitFrame& emit);
  void flush(const filters::EmitFrame& emit);
  // That of the latest frame.
  engine::ClipRunner& runner() { return *runner_; }
  // A result's time on the file's clock.
  double seconds_of(const video::Frame& result) const;

 private:
  Pipeline pipeline_;
  Device device_;
  engine::ClipOptions options_;
  std::vector<Variable> variables_;
  std::optional<Layout> layout_;
  std::optional<engine::ClipRunner> runner_;
};

}  // namespace gaso::jobs

#pragma once

#include <optional>
#include <span>

#include "gaso/cuda/context.hpp"
#include "jobs/frames/frame_finder.hpp"
#include "jobs/frames/shown_frames.hpp"

namespace gaso::jobs {

// Makes a batch of chosen frames of a video, in two steps, so that the caller can allocate it.
class FramePicker {
 public:
  explicit FramePicker(video::Source source) : finder_(std::move(source)) {}

  FrameFinder& finder() { return finder_; }
  // Returns the batch's layout. The variables must last until it has been filled.
  Layout prepare(std::span<const std::int64_t> numbers, const Pipeline& pipeline, Device device,
                 Variables variables);
  // It may be on any device.
  void fill(const View& batch);

 private:
  void use(const Pipeline& pipeline, Device device, Variables variables);

  std::optional<cuda::Context> context_;  // Outlives the decoder that uses it.
  FrameFinder finder_;
  Pipeline pipeline_;
  Device device_;
  CompileOptions options_;
  std::optional<ShownFrames> shown_;
  std::vector<std::int64_t> numbers_;  // Those that are still to be made.
  std::vector<video::Frame> made_;
};

}  // namespace gaso::jobs

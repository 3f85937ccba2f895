// Runs any chain on frames that follow each other, and keeps their times right.
//
// The chain is cut before each filter that looks ahead or retimes, and each part is a program. In
// `denoise | fps(10) | resize(640, -1)`, every frame is denoised, and only those that fps passes on
// are resized. Frames stay on the device throughout.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "filters/time.hpp"
#include "gaso/pipeline.hpp"

namespace gaso::engine {

class ClipRunner;

struct ClipOptions {
  CompileOptions compile;
  filters::Timing timing;
  video::Source source;        // For its subtitles and its name.
  double seconds_skipped = 0;  // In that file, before the timing's start.
  std::int64_t first_frame = 0;
  CUstream_st* stream = nullptr;
  const ClipRunner* model = nullptr;  // One that was made alike, whose programs it then shares.
};

filters::Timing timing_of(const video::Stream& stream);
// For the frames of a file.
ClipOptions options_for_clip(const video::Stream& stream, video::Source source);

class ClipRunner {
 public:
  // `input` is the layout of one frame.
  ClipRunner(const Pipeline& pipeline, const Layout& input, Device device, ClipOptions options);
  ClipRunner(const ClipRunner&) = delete;
  ClipRunner& operator=(const ClipRunner&) = delete;
  ~ClipRunner();

  const Layout& input() const;
  const Layout& output() const;
  const filters::Timing& output_timing() const;
  // Whether each frame gives one result, which depends on no other.
  bool treats_frames_apart() const;
  // See advice_on.
  std::optional<std::string> advice() const;

  // Copies the values for the frames from now on.
  void set(Variables variables);
  // Results are on the device, and ready in the order of its stream. Nothing else refers to them.
  // The frame may be anywhere. On the device, it must stay as it is until that work is done.
  void push(video::Frame frame, const filters::EmitFrame& emit);
  // For a chain that makes one result of each frame at once. It waits, and `to` may be anywhere.
  void run(video::Frame frame, const View& to);
  // Ends the clip. The next frame starts another.
  void flush(const filters::EmitFrame& emit);
  // Likewise, but leaves out the results that are still to come.
  void reset();
  void wait();
  // Waits, and copies a result to any device.
  void copy_out(const ConstView& result, const View& to);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace gaso::engine

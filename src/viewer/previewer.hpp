// Makes what the viewer shows. It is slow work and needs no window, so it has a thread of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "engine/staging.hpp"
#include "jobs/frames/video_chain.hpp"
#include "viewer/clip.hpp"
#include "viewer/knobs.hpp"
#include "viewer/watch.hpp"

namespace gaso::viewer {

struct Recipe {
  std::function<Pipeline()> read_chain = [] { return Pipeline(); };
  std::filesystem::path chain_file;  // If it is read from one.
  std::optional<Device> device;
  CompileOptions options;
  std::vector<Variable> variables;
};

struct Picture {
  video::Frame samples;  // As they are, for their values.
  video::Frame shown;    // As rgba8.
  double pixel_aspect = 1;
};

struct Chain {
  Pipeline pipeline;
  std::vector<Knob> knobs;
  std::vector<std::string> images;  // The `$name`s of its further inputs.
  bool reads_time = false;
  bool reads_earlier_frames = false;
};

struct Order {
  bool reload = false;
  std::vector<Knob> knobs;
  std::optional<std::size_t> moving;  // The knob that is being dragged.
  bool next = false;
  std::optional<double> seek;
  std::optional<video::Frame> frame;  // If there is no clip.
};

struct Timing {
  double time = 0;
  double frame_seconds = 1.0 / 60;
  double length = 0;    // 0 if there is no end.
  std::string caption;  // If there is one, it is shown in place of the time.
};

struct Result {
  std::optional<Watch> watch;  // If the chain was read.
  std::optional<Chain> chain;  // If it was understood too.
  std::optional<Picture> before;
  std::optional<Picture> after;  // Absent if there is an error.
  std::string error;
  std::vector<std::string> notes;
  Timing timing;
  Device device;
  double milliseconds = 0;  // Of the chain alone.
};

class Previewer {
 public:
  // Without a clip, each order brings its frame.
  Previewer(Recipe recipe, std::shared_ptr<Clip> clip)
      : recipe_(std::move(recipe)), clip_(std::move(clip)) {}

  // A failure is reported in the result.
  Result preview(const Order& order);

 private:
  // Keeps the program for the latest layout.
  class Converter {
   public:
    video::Frame convert(const video::Frame& frame, const std::function<Pipeline()>& make,
                         std::optional<Device> device);

   private:
    Layout layout_;
    std::optional<Program> program_;
  };

  struct Compiled {
    std::string text;
    Layout input;
    Program program;
    Runner runner;
  };

  // Returns whether the frame follows the last one.
  bool move(const Order& order);
  Picture picture_of(video::Frame frame, Converter& converter) const;
  void take_input(const Order& order);
  void reload(Result& result);
  void compile(const Pipeline& pipeline);
  // Gives the knob that was left out of the program, if any.
  const Knob* compile_tuned(std::optional<std::size_t> moving);
  video::Frame run(const Knob* moving, Result& result);

  Recipe recipe_;
  std::shared_ptr<Clip> clip_;
  Timing timing_;
  std::optional<Picture> before_;
  std::optional<Chain> chain_;
  std::optional<Compiled> compiled_;
  std::optional<jobs::VideoChain> turn_;
  Converter upright_, before_shown_, after_shown_;
};

}  // namespace gaso::viewer

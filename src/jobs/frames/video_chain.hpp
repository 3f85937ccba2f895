#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"
#include "jobs/frames/frame_clock.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

struct VideoChainOptions {
  // Whether frames are first turned as a player would turn them.
  bool upright = true;
  std::optional<Rational> pixel_aspect;
  // How the output would hold a stream. By default it holds any.
  std::function<Medium(const video::Stream&)> medium_for;
  std::map<std::string, Layout> further_inputs;  // As in CompileOptions.
};

// Turns the stream's frames as a player would.
Pipeline upright(video::Stream stream);

// A user's chain, with what it takes to lead from one video's frames to those of an output.
class VideoChain {
 public:
  // Throws if the chain does not suit the input.
  VideoChain(const Pipeline& pipeline, const video::Stream& input,
             const VideoChainOptions& options = {});

  const video::Stream& output() const { return output_; }
  const Pipeline& pipeline() const { return pipeline_; }
  const Layout& input() const { return input_.layout; }
  // What a user might not expect of the output.
  const std::vector<std::string>& notes() const { return notes_; }
  // Those on what cannot be had back from the output.
  const std::vector<std::string>& losses() const { return losses_; }
  // It gives the output's times, for frames that have been through the pipeline.
  const FrameClock& clock() const { return clock_; }

  // A frame's layout, with what it leaves unsaid taken from the first frame.
  Layout layout_of(const ConstView& frame) const;
  // Leads to the output's layout, even from a frame that is not like the first.
  Pipeline pipeline_for(const ConstView& frame) const;

 private:
  void append(const Pipeline& more);
  void note_stretch(const Tags& before);
  void fit_medium(const VideoChainOptions& options);
  void set_clock();
  Pipeline conform(const Layout& from, const Layout& to) const;
  void keep_untagged(const Pipeline& pipeline);

  video::Stream input_;
  video::Stream output_;
  std::map<std::string, Layout> further_inputs_;
  std::optional<Medium> medium_;
  Pipeline asked_;  // The start of `pipeline_`, before what fits its result to the medium.
  Pipeline pipeline_;
  FrameClock clock_;
  int frames_per_frame_ = 1;  // Two for a chain that makes a frame of each field.
  std::vector<std::string> notes_;
  std::vector<std::string> losses_;
};

}  // namespace gaso::jobs

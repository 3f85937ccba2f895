#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"
#include "video/video.hpp"

namespace gaso::transcode {

struct VideoChainOptions {
  // Whether frames are first turned as a player would turn them.
  bool upright = false;
  std::optional<video::Rational> pixel_aspect;
  // How the output would hold a stream. By default it holds any.
  std::function<video::Storage(const video::Stream&)> storage_for;
  std::map<std::string, Layout> further_inputs;  // As in CompileOptions.
};

// A user's chain, with what it takes to lead from one video's frames to those of an output.
class VideoChain {
 public:
  // Throws if the chain does not suit the input.
  VideoChain(const Pipeline& pipeline, const video::Stream& input,
             const VideoChainOptions& options = {});

  const video::Stream& output() const { return output_; }
  // Two for a chain that makes a frame of each field. The output's clock is that much faster.
  int frames_per_frame() const { return frames_per_frame_; }
  // What a user might not expect of the output.
  const std::vector<std::string>& notes() const { return notes_; }

  // A frame's layout, with what it leaves unsaid taken from the first frame.
  Layout layout_of(const ConstView& frame) const;
  // Leads to the output's layout, even from a frame that is not like the first.
  Pipeline pipeline_for(const ConstView& frame) const;

 private:
  void append(const Pipeline& more);
  void describe_output(const Pipeline& pipeline, const VideoChainOptions& options);
  void fit_storage(const video::Storage& storage);
  void keep_untagged(const Pipeline& pipeline);

  video::Stream input_;
  video::Stream output_;
  std::map<std::string, Layout> further_inputs_;
  Pipeline pipeline_;
  int frames_per_frame_ = 1;
  std::vector<std::string> notes_;
};

}  // namespace gaso::transcode

#pragma once

#include <string>
#include <vector>

#include "jobs/frames/video_chain.hpp"
#include "jobs/request.hpp"

namespace gaso::jobs {

// The options of `run` that concern video, checked.
struct VideoOptions {
  explicit VideoOptions(const Request& request);

  video::ReadOptions read;
  video::WriteOptions write;
  VideoChainOptions chain;
  std::optional<Rational> rate;
};

// For a run in which there was no video.
void note_idle_video_options(const Request& request);

}  // namespace gaso::jobs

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

// Those that were given, by their names.
std::vector<std::string> video_options_in(const Request& request);
// For a run in which there was no video.
void note_idle_video_options(const Request& request);

}  // namespace gaso::jobs

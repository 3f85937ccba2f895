#pragma once

#include "jobs/job.hpp"
#include "jobs/request.hpp"

namespace gaso::jobs {

// Whether the run is one of frames in order: from a video, or into one.
bool is_video_job(const Request& request, const Job& job);

// By its content, or its name if that cannot be read. What could be either counts if it is wanted.
bool holds_video(const std::string& input, bool wants_video);

// Of such a run: whether each end is a video, or else pictures.
bool reads_video(const Request& request);
bool writes_video(const Request& request);
// Whether an animated PNG goes whole to a .png file, which is otherwise one picture.
bool writes_animated_png(const Request& request);

}  // namespace gaso::jobs

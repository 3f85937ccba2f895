#pragma once

#include <memory>
#include <string>

#include "gaso/io.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

// As frames: many pictures, or what `Input` reads, which may be a batch.
std::unique_ptr<video::Reader> open_picture_reader(const std::string& input, Axes axes,
                                                   Rational frame_rate,
                                                   const video::ReadOptions& options);

}  // namespace gaso::jobs

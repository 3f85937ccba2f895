// Frames as numbered pictures, as one picture, or as one array.
#pragma once

#include <memory>
#include <string>

#include "jobs/request.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

Medium picture_medium(const std::string& output, const video::Stream& stream);
std::unique_ptr<video::Writer> open_picture_writer(const Request& request,
                                                   const video::Stream& stream);

}  // namespace gaso::jobs

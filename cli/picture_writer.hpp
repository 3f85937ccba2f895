// Frames as numbered pictures, as one picture, or as one array.
#pragma once

#include <memory>
#include <string>

#include "command_line.hpp"
#include "video/video.hpp"

namespace gaso::cli {

Medium picture_medium(const std::string& output, const video::Stream& stream);
std::unique_ptr<video::Writer> open_picture_writer(const Request& request,
                                                   const video::Stream& stream);

}  // namespace gaso::cli

// Animated WebP, which FFmpeg writes but does not read.
#pragma once

#include "video/byte_source.hpp"
#include "video/video.hpp"

namespace gaso::video {

bool is_animated_webp(std::string_view start);
std::unique_ptr<Reader> open_webp_reader(ByteSource& bytes, const ReadOptions& options);

}  // namespace gaso::video

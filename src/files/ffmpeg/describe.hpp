#pragma once

#include "origin.hpp"

namespace gaso::ffmpeg {

// The video of a file whose first frame is known. The stream does not refer to `origin`.
video::Stream describe_stream(const video::Origin& origin);
// What the first frame has that gaso passes over.
std::vector<std::string> notes_on(const video::Origin& origin);

}  // namespace gaso::ffmpeg

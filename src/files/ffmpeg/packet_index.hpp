#pragma once

#include "origin.hpp"

namespace gaso::ffmpeg {

// The index of a video that has one packet for each frame, with its time; found without decoding.
// Empty for any other. `first` is the time of the first frame that can be decoded.
std::optional<video::Index> index_of_packets(const video::Origin& origin, std::int64_t first,
                                             video::Problems& problems);

}  // namespace gaso::ffmpeg

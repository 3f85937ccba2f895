// What a file's header says that not every version of FFmpeg passes on.
#pragma once

#include "origin.hpp"

namespace gaso::ffmpeg {

// The margins that the container tells a player to cut off, or none if they leave nothing.
// `pixel_aspect` is corrected if FFmpeg has worked it out for the uncut frame.
Margins container_crop(const video::Origin& origin, Size frame, Rational& pixel_aspect);

// See Stream::plays.
int plays_of(const video::Origin& origin);

}  // namespace gaso::ffmpeg

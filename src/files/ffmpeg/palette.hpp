#pragma once

#include "library.hpp"

namespace gaso::ffmpeg {

// From rgb24 or rgba to 256 colours, one of which is transparent where alpha is under a half. If
// the picture has more, they are chosen by median cut and dithered. libswscale has only a fixed
// palette.
void choose_palette(const AVFrame& from, AVFrame& to);

}  // namespace gaso::ffmpeg

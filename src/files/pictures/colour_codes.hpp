// The numbers of ITU-T H.273, by which PNG, AVIF and HEIC name a colour space.
#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

struct ColourCodes {
  int primaries = 2;  // Which is unspecified.
  int transfer = 2;
};

// sRGB's stand for what the tags leave open.
ColourCodes colour_codes_of(const Tags& tags);
// Returns false, and changes nothing, if gaso does not know one of them.
bool read_colour_codes(ColourCodes codes, Tags& tags);
// For the formats that come from video, in which a profile overrules them.
void tag_with_video_codes(ColourCodes codes, Decoded& decoded);

}  // namespace gaso::pictures

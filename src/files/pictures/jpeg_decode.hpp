// Decoding JPEG on the host. Errors give the cause and the way out; callers name the file.
#pragma once

#include <string_view>

#include "pictures/codec.hpp"
#include "pictures/jpeg_geometry.hpp"

namespace gaso::pictures {

// `shrink` is 1, 2, 4 or 8. Each pixel is then about the mean of a square of that side, and the
// last stored column and row may stand for less.
Decoded decode_jpeg(std::string_view file, int shrink = 1, bool upright = false);
// What follows the picture in its file is noted only at the end.
Opened open_jpeg(const FileBytes& file, int shrink = 1);
// For a sound file of one scan, whose pixels have been decoded elsewhere.
Decoded with_jpeg_metadata(Image upright, std::string_view file);

// Gives the wanted pixels as `load` does, and may write others of the view. It stops after the last
// stored row that it needs, so damage below that goes unseen; but a file that is cut off is always
// an error. Without `upright`, EXIF orientation is ignored.
void decode_jpeg_into(std::string_view file, const JpegTarget& target, bool upright = true);

}  // namespace gaso::pictures

// Colour tags and HDR metadata, between FFmpeg's terms and gaso's.
#pragma once

#include "library.hpp"

namespace gaso::ffmpeg {

// Of a frame whose samples are `pixels`. The peak is left unknown.
Tags tags_of(const AVFrame& frame, AVPixelFormat pixels);
// Tags `frame`, whose format is set. FFmpeg tells apart more than gaso does, so where `source` has
// what `tags` say, its own words are kept.
void set_tags(AVFrame& frame, const Tags& tags, const AVFrame* source);

// The stream's side data, and what stands for it in its first frame.
std::vector<SideData> side_data_of(const AVStream& stream, const AVFrame& first);
// Whether it would be wrong for another transfer or other primaries.
bool describes_light(AVPacketSideDataType type);
// In cd/m², or 0.
float peak_of(const std::vector<SideData>& side_data);
// For "x264-params" or "x265-params": each starts with a colon.
std::string light_parameters(const std::vector<SideData>& side_data, bool x265);

}  // namespace gaso::ffmpeg

#pragma once

#include <string>
#include <string_view>

namespace gaso::filters {

// A message that says what gaso has for one of FFmpeg's filters; or nothing.
std::string hint_for_ffmpeg_filter(std::string_view name);

}  // namespace gaso::filters

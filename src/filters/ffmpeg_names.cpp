#include "filters/ffmpeg_names.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace gaso::filters {

std::string hint_for_ffmpeg_filter(std::string_view name) {
  constexpr auto equivalents = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"scale", "resize(1280, 720)"},
      {"scale_cuda", "resize(1280, 720)"},
      {"zscale", "resize(1280, 720)"},
      {"format", "convert(yuv420p)"},
      {"hflip", "flip(x)"},
      {"vflip", "flip(y)"},
      {"yadif", "deinterlace"},
      {"bwdif", "deinterlace"},
      {"fieldmatch", "inverse_telecine"},
      {"decimate", "inverse_telecine"},
      {"pullup", "inverse_telecine"},
      {"framerate", "fps(30)"},
      {"hqdn3d", "denoise"},
      {"nlmeans", "denoise"},
      {"gradfun", "deband"},
      {"gblur", "gaussian(2)"},
      {"boxblur", "box(5)"},
      {"avgblur", "box(5)"},
      {"negate", "invert"},
      {"eq", "brightness(1.1) | contrast(1.2) | saturation(1.3)"},
      {"ass", "subtitles(\"film.ass\")"},
      {"drawtext", "text(\"words\")"},
      {"libplacebo", "shader(\"file.glsl\")"},
  });
  for (const auto& [theirs, ours] : equivalents) {
    if (theirs == name)
      return fmt::format("'{}' is FFmpeg's filter; in gaso, write {}", name, ours);
  }
  return {};
}

}  // namespace gaso::filters

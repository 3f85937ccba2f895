#include "video/containers.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/files.hpp"

namespace gaso::video {
namespace {

using enum Container::Kind;

constexpr auto containers = std::to_array<Container>({
    {.extension = ".y4m", .kind = raw},
    {".mkv", "matroska", "libx264"},
    {".mp4", "mp4", "libx264"},
    {".m4v", "mp4", "libx264"},
    {".mov", "mov", "libx264"},
    {".3gp", "3gp", "libx264"},
    {".webm", "webm", "libvpx-vp9"},
    {".ts", "mpegts", "libx264"},
    {".mts", "mpegts", "libx264"},
    {".m2ts", "mpegts", "libx264"},
    {".flv", "flv", "libx264"},
    {".avi", "avi", "mpeg4"},
    {".nut", "nut", "ffv1"},
    {".ogv", "ogg", "libtheora"},
    {".mpg", "vob", "mpeg2video"},
    {".mpeg", "vob", "mpeg2video"},
    {".vob", "vob", "mpeg2video"},
    {".mxf", "mxf", "mpeg2video"},
    {".wmv", "asf", "wmv2"},
    {".h264", "h264", "libx264", raw},
    {".264", "h264", "libx264", raw},
    {".hevc", "hevc", "libx265", raw},
    {".h265", "hevc", "libx265", raw},
    {".265", "hevc", "libx265", raw},
    {".ivf", "ivf", "libvpx-vp9", raw},
    {".yuv", "rawvideo", "rawvideo", raw},
    {".apng", "apng", "apng", animation},
    {".gif", "gif", "gif", animation, true},
    {".webp", "webp", "libwebp_anim", animation, true},
    {".avif", "avif", "libaom-av1", animation, true},
});

}  // namespace

const Container* find_container(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (path == "-" || (extension.empty() && is_stream(path))) return &containers.front();
  const auto* found = std::ranges::find(containers, extension, &Container::extension);
  return found == containers.end() ? nullptr : found;
}

}  // namespace gaso::video

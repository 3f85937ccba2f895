#include "video/still.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "video/module.hpp"
#include "video/still_types.hpp"

namespace gaso::video {
namespace {

constexpr auto still_types = std::to_array<StillType>({
    {.extension = ".avif", .encoder = "libaom-av1", .muxer = "avif"},
    {.extension = ".jxl", .encoder = "libjxl", .alpha = true, .deepest = SampleType::u16},
    {.extension = ".gif", .encoder = "gif", .muxer = "gif", .alpha = true},
    {.extension = ".bmp", .encoder = "bmp", .gray = true, .alpha = true},
    {.extension = ".qoi", .encoder = "qoi", .alpha = true},
    {.extension = ".dpx", .encoder = "dpx", .alpha = true, .deepest = SampleType::u16},
});

}  // namespace

const StillType* find_still_type(std::string_view extension) {
  const auto* found = std::ranges::find(still_types, extension, &StillType::extension);
  return found == still_types.end() ? nullptr : found;
}

std::optional<Format> still_format(const Format& format, std::string_view extension) {
  const StillType* type = find_still_type(extension);
  if (type == nullptr) return std::nullopt;
  Format held;
  if (format.has_alpha() && type->alpha) held.channels = Channels::rgba;
  if (format.channels == Channels::gray && type->gray) held.channels = Channels::gray;
  if (format.type != SampleType::u8) held.type = type->deepest;
  return held;
}

Still decode_still(std::string_view bytes) { return ffmpeg().decode_still(bytes); }

std::string encode_still(const ConstView& image, std::string_view extension, int quality) {
  ensure(still_format(image.layout.format, extension) == image.layout.format,
         "a picture was not converted for its file");
  return ffmpeg().encode_still(image, *find_still_type(extension), quality);
}

}  // namespace gaso::video

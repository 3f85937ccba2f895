#include "headers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes.hpp"

namespace gaso::ffmpeg {
namespace {

struct ByteRange {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// Everything past the end reads as 0, and so does all of a pipe but its start.
class HeaderBytes {
 public:
  explicit HeaderBytes(video::ByteSource& bytes) : bytes_(bytes) {}

  std::string text(std::int64_t at, std::size_t size) const {
    std::string part(size, '\0');
    if (at + std::ssize(part) <= whole().end) bytes_.read(at, part);
    return part;
  }

  std::uint64_t number(std::int64_t at, std::int64_t size) const {
    const std::string digits = text(at, std::min<std::int64_t>(size, 8));
    return number_at(digits, 0, digits.size());
  }

  ByteRange whole() const { return {0, bytes_.size().value_or(std::ssize(bytes_.start()))}; }

  // The content of an MP4 box, passing over `skipped` of that type.
  ByteRange box(ByteRange within, std::string_view type, int skipped = 0) const {
    for (std::int64_t at = within.start; at + 8 <= within.end;) {
      const bool is_long = number(at, 4) == 1;
      const std::uint64_t size = is_long ? number(at + 8, 8) : number(at, 4);
      if (size < 8 || size > std::uint64_t(within.end - at)) break;
      const ByteRange content{at + (is_long ? 16 : 8), at + std::int64_t(size)};
      if ((type.empty() || text(at + 4, 4) == type) && skipped-- == 0) return content;
      at = content.end;
    }
    return {};
  }

  // The same for a Matroska element. The leading zeros of its name and its size give their lengths.
  ByteRange element(ByteRange within, std::uint64_t name, int skipped = 0) const {
    constexpr std::uint64_t cluster = 0x1F43B675;
    const auto length_at = [&](std::int64_t at) {
      return std::countl_zero(std::uint8_t(number(at, 1))) + 1;
    };
    for (std::int64_t at = within.start; at < within.end;) {
      const std::uint64_t found = number(at, length_at(at));
      at += length_at(at);
      const int length = length_at(at);
      if (length > 8 || found == cluster) break;
      const auto size = std::int64_t(number(at, length) & ~(~std::uint64_t{0} << 7 * length));
      const ByteRange content{at + length, std::min(at + length + size, within.end)};
      if (found == name && skipped-- == 0) return content;
      at = content.end;
    }
    return {};
  }

 private:
  video::ByteSource& bytes_;
};

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 0)

Margins stated_crop(const video::Origin& origin, Size /*frame*/, Rational& /*pixel_aspect*/) {
  for (const SideData& data : side_data_of(*origin.video)) {
    if (data.type != AV_PKT_DATA_FRAME_CROPPING || data.bytes.size() < 16) continue;
    const auto [top, bottom, left, right] = data.as<std::array<int, 4>>();
    return {left, top, right, bottom};
  }
  return {};
}

#else

Margins matroska_crop(const HeaderBytes& file, int track, Size frame, Rational& pixel_aspect) {
  const ByteRange tracks = file.element(file.element(file.whole(), 0x18538067), 0x1654AE6B);
  const ByteRange video = file.element(file.element(tracks, 0xAE, track), 0xE0);
  const auto value = [&](std::uint64_t name) {
    const ByteRange found = file.element(video, name);
    return static_cast<int>(
        std::min<std::uint64_t>(file.number(found.start, found.end - found.start), max_extent));
  };
  const Margins crop{value(0x54CC), value(0x54BB), value(0x54DD), value(0x54AA)};
  // The display size is that of what is left, unless it was not changed when the crop was added.
  const Size display{value(0x54B0), value(0x54BA)};
  const Size left = crop.inside(frame);
  if (left != frame && display != frame &&
      std::min({display.width, display.height, left.width, left.height}) > 0) {
    pixel_aspect = Rational::of(std::int64_t{display.width} * left.height,
                                std::int64_t{display.height} * left.width);
  }
  return crop;
}

// A clean aperture is four fractions: its size, and how far its centre is from the frame's.
Margins quicktime_crop(const HeaderBytes& file, int track, Size frame) {
  ByteRange place = file.box(file.box(file.whole(), "moov"), "trak", track);
  for (const char* type : {"mdia", "minf", "stbl", "stsd"}) place = file.box(place, type);
  place = file.box({place.start + 8, place.end}, "");
  constexpr int sample_entry_bytes = 78;
  place = file.box({place.start + sample_entry_bytes, place.end}, "clap");
  if (place.end - place.start < 32) return {};
  const auto fraction = [&](std::int64_t index) {
    const double above = static_cast<std::int32_t>(file.number(place.start + 8 * index, 4));
    return std::clamp<double>(
        above / std::max<double>(file.number(place.start + 8 * index + 4, 4), 1), -max_extent,
        max_extent);
  };
  const int across = frame.width - static_cast<int>(std::lround(fraction(0)));
  const int down = frame.height - static_cast<int>(std::lround(fraction(1)));
  const int left = static_cast<int>(std::floor(across / 2.0 + fraction(2)));
  const int top = static_cast<int>(std::floor(down / 2.0 + fraction(3)));
  return {left, top, across - left, down - top};
}

Margins stated_crop(const video::Origin& origin, Size frame, Rational& pixel_aspect) {
  const HeaderBytes file(*origin.bytes);
  const std::string_view type = origin.demuxer.format().iformat->name;
  if (type.starts_with("mov,")) return quicktime_crop(file, origin.video->index, frame);
  return type.starts_with("matroska")
             ? matroska_crop(file, origin.video->index, frame, pixel_aspect)
             : Margins{};
}

#endif

}  // namespace

Margins container_crop(const video::Origin& origin, Size frame, Rational& pixel_aspect) {
  const Margins crop = stated_crop(origin, frame, pixel_aspect);
  const auto [least, most] = std::minmax({crop.left, crop.top, crop.right, crop.bottom});
  if (least < 0 || most > max_extent) return {};
  const Size left = crop.inside(frame);
  return left.width > 0 && left.height > 0 ? crop : Margins{};
}

int plays_of(const video::Origin& origin) {
  const AVCodecID codec = origin.video->codecpar->codec_id;
  if (codec != AV_CODEC_ID_GIF && codec != AV_CODEC_ID_APNG) return 0;
  const HeaderBytes file(*origin.bytes);
  // The count comes before the first frame, and a profile is all that is ever large there.
  const std::string start = file.text(0, std::min<std::int64_t>(file.whole().end, 1 << 20));
  const std::size_t at = start.find(codec == AV_CODEC_ID_GIF ? "NETSCAPE2.0\3\1" : "acTL");
  if (at == std::string::npos) return origin.bytes->size() ? 1 : 0;
  if (codec == AV_CODEC_ID_APNG)
    return static_cast<int>(std::min<std::uint64_t>(file.number(at + 8, 4), UINT16_MAX));
  // GIF counts the repeats.
  const auto repeats = static_cast<int>(file.number(at + 13, 1) | file.number(at + 14, 1) << 8);
  return repeats == 0 ? 0 : repeats + 1;
}

}  // namespace gaso::ffmpeg

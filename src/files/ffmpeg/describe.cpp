#include "describe.hpp"

extern "C" {
#include <libavutil/display.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "colours.hpp"
#include "headers.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

void read_orientation(const SideData& data, video::Stream& stream) {
  using DisplayMatrix = std::array<std::int32_t, 9>;
  if (data.bytes.size() < sizeof(DisplayMatrix)) return;
  DisplayMatrix matrix = data.as<DisplayMatrix>();
  stream.mirrored = 1.0 * matrix[0] * matrix[4] < 1.0 * matrix[1] * matrix[3];
  if (stream.mirrored) {
    for (const int entry : {0, 1}) matrix[entry] = -std::max(matrix[entry], -INT32_MAX);
  }
  const double degrees = av_display_rotation_get(matrix.data());
  if (std::isfinite(degrees)) stream.rotation = std::fmod(std::round(degrees) + 360, 360);
}

std::int64_t estimate_frames(const video::Origin& origin, Rational frame_rate) {
  if (origin.video->nb_frames > 0) return origin.video->nb_frames;
  const std::int64_t duration = origin.demuxer.format().duration;
  if (duration <= 0) return 0;
  return std::llround(static_cast<double>(duration) / AV_TIME_BASE * frame_rate.value());
}

std::vector<std::string> list_companions(const video::Origin& origin) {
  std::vector<std::string> kinds;
  for (const AVStream* stream : streams_of(origin.demuxer.format())) {
    const std::string kind = kind_of(*stream);
    if (stream == origin.video || kind.empty() || std::ranges::count(kinds, kind) > 0) continue;
    kinds.push_back(kind);
  }
  if (origin.demuxer.format().nb_chapters > 0) kinds.emplace_back("chapters");
  return kinds;
}

}  // namespace

video::Stream describe_stream(const video::Origin& origin) {
  AVFormatContext* format = &origin.demuxer.format();
  AVStream* source = format->streams[origin.video->index];
  AVFrame* first = origin.first.get();
  video::Stream stream{
      .layout = {first->width, first->height, nearest_format(origin.pixels), 1,
                 tags_of(*first, origin.pixels)},
      .time_base = from_av(source->time_base),
      .plays = plays_of(origin),
  };
  Tags& tags = stream.layout.tags;
  tags.pixel_aspect = from_av(av_guess_sample_aspect_ratio(format, source, first));
  // Where the rate varies, the guess can be that of the clock.
  constexpr double fastest_guess = 240;
  const Rational guess = from_av(av_guess_frame_rate(format, source, first));
  const Rational mean = from_av(source->avg_frame_rate);
  if (mean.num > 0) stream.frame_rate = mean;
  if (guess.num > 0 && (guess.value() <= fastest_guess || mean.num == 0)) stream.frame_rate = guess;
  stream.frames = estimate_frames(origin, stream.frame_rate);
  stream.companions = list_companions(origin);

  const std::vector<SideData> side_data = side_data_of(*source, *first);
  tags.peak = peak_of(side_data);
  for (const SideData& data : side_data) {
    if (data.type == AV_PKT_DATA_DISPLAYMATRIX) read_orientation(data, stream);
    if (data.type == AV_PKT_DATA_ICC_PROFILE && tags.transfer == Transfer::unspecified &&
        tags.primaries == Primaries::unspecified) {
      tags.profile = IccProfile({data.bytes.begin(), data.bytes.end()});
    }
  }
  return stream;
}

std::vector<std::string> notes_on(const video::Origin& origin) {
  std::vector<std::string> notes;
  const AVFrame& first = *origin.first;
  const Layout& layout = origin.stream.layout;
  if (layout.format.is_yuv() && layout.tags.matrix == Matrix::unspecified &&
      first.colorspace != AVCOL_SPC_UNSPECIFIED) {
    const char* name = av_color_space_name(first.colorspace);
    notes.push_back(
        fmt::format("gaso does not know the matrix {}, and would convert it as untagged",
                    name != nullptr ? name : "of this video"));
  }
  if (av_frame_get_side_data(&first, AV_FRAME_DATA_DYNAMIC_HDR_PLUS) != nullptr) {
    notes.emplace_back("HDR10+ metadata is left out; the static HDR10 metadata is not");
  }
  if (std::ranges::count(side_data_of(*origin.video), AV_PKT_DATA_DOVI_CONF, &SideData::type) > 0) {
    notes.emplace_back("Dolby Vision is left out, and only its base layer is read");
  }
  return notes;
}

}  // namespace gaso::ffmpeg

#include "packet_index.hpp"

#include <algorithm>
#include <array>

namespace gaso::ffmpeg {
namespace {

// A field may have a packet of its own, and AVI has no times for frames that are stored out of
// order.
bool may_have_a_packet_for_each_frame(const video::Origin& origin) {
  constexpr std::array codecs{AV_CODEC_ID_H264,  AV_CODEC_ID_HEVC,  AV_CODEC_ID_VP9,
                              AV_CODEC_ID_AV1,   AV_CODEC_ID_FFV1,  AV_CODEC_ID_PRORES,
                              AV_CODEC_ID_MJPEG, AV_CODEC_ID_MPEG4, AV_CODEC_ID_MSMPEG4V3};
  const AVCodecParameters& codec = *origin.video->codecpar;
  const std::string_view type = origin.demuxer.format().iformat->name;
  return (type.starts_with("mov,") || type.starts_with("matroska") ||
          (type == "avi" && codec.video_delay == 0)) &&
         std::ranges::count(codecs, codec.codec_id) > 0 &&
         origin.stream.layout.tags.field_order == FieldOrder::progressive;
}

}  // namespace

std::optional<video::Index> index_of_packets(const video::Origin& origin, std::int64_t first,
                                             video::Problems& problems) {
  if (!may_have_a_packet_for_each_frame(origin)) return std::nullopt;
  // In MPEG-4, a tiny packet only holds the place of a frame.
  const int least_bytes = origin.video->codecpar->codec_id == AV_CODEC_ID_MPEG4 ? 20 : 1;
  video::Index index;
  video::Problems found;
  Demuxer demuxer(*origin.bytes);
  // Only then are the times of an AVI's packets known.
  if (std::string_view(demuxer.format().iformat->name) == "avi") demuxer.study();
  while (const Owned<AVPacket> packet = demuxer.read(found)) {
    if (packet->stream_index != origin.video->index) continue;
    if (packet->pts == AV_NOPTS_VALUE || packet->size < least_bytes) return std::nullopt;
    if (packet->pts < first || (packet->flags & (AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT)) != 0)
      continue;
    index.times.push_back(packet->pts);
    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) index.key_times.push_back(packet->pts);
  }
  std::ranges::sort(index.times);
  std::ranges::sort(index.key_times);
  if (index.times.empty() || std::ranges::adjacent_find(index.times) != index.times.end())
    return std::nullopt;
  problems = found;
  return index;
}

}  // namespace gaso::ffmpeg

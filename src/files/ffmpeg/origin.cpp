#include "origin.hpp"

namespace gaso::ffmpeg {

std::string kind_of(const AVStream& stream) {
  if (is_cover(stream)) return "attachments";
  switch (stream.codecpar->codec_type) {
    case AVMEDIA_TYPE_AUDIO:
      return "audio";
    case AVMEDIA_TYPE_SUBTITLE:
      return "subtitles";
    case AVMEDIA_TYPE_ATTACHMENT:
      return "attachments";
    case AVMEDIA_TYPE_VIDEO:
      return stream.nb_frames == 1 ? "attachments" : "video";
    default:
      const bool repeats = stream.discard == AVDISCARD_ALL ||
                           stream.codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd');
      return repeats ? "" : "data";
  }
}

}  // namespace gaso::ffmpeg

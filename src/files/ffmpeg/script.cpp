// Any subtitles that are text, as libass wants them.
#include <algorithm>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "demuxer.hpp"
#include "entries.hpp"
#include "image/memory.hpp"

namespace gaso::ffmpeg {
namespace {

AVStream& subtitles_numbered(const AVFormatContext& format, int number) {
  int count = 0;
  for (AVStream* stream : streams_of(format)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && count++ == number) return *stream;
  }
  if (count == 0) fail<UsageError>("it has no subtitles");
  fail<UsageError>("it has no subtitles numbered {}; stream= goes from 0 to {}", number, count - 1);
}

Owned<AVCodecContext> decoder_of_text(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  if (codec == nullptr || (avcodec_descriptor_get(id)->props & AV_CODEC_PROP_TEXT_SUB) == 0) {
    fail<UsageError>("its subtitles are {}, and only those that are text can be burnt in",
                     avcodec_get_name(id));
  }
  Owned<AVCodecContext> decoder = owned(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar));
  decoder->pkt_timebase = stream.time_base;
  check(avcodec_open2(decoder.get(), codec, nullptr));
  return decoder;
}

std::vector<video::Script::Font> attached_fonts(const AVFormatContext& format) {
  std::vector<video::Script::Font> fonts;
  std::size_t bytes = 0;
  for (const AVStream* stream : streams_of(format)) {
    const AVCodecParameters& file = *stream->codecpar;
    const char* name = tag_of(stream->metadata, "filename");
    const char* type = tag_of(stream->metadata, "mimetype");
    if (file.codec_type != AVMEDIA_TYPE_ATTACHMENT || name == nullptr) continue;
    if (has_any_part(lower_case(name), {".ttf", ".otf", ".ttc"}) ||
        (type != nullptr && has_any_part(type, {"font", "opentype"}))) {
      check_host_memory(bytes += file.extradata_size);
      fonts.push_back({name, std::string(as_text(file.extradata, file.extradata_size))});
    }
  }
  return fonts;
}

}  // namespace

video::Script read_subtitles(video::ByteSource& bytes, int stream) {
  Demuxer demuxer(bytes);
  demuxer.study();
  const AVFormatContext& format = demuxer.format();
  const AVStream& source = subtitles_numbered(format, stream);
  const Owned<AVCodecContext> decoder = decoder_of_text(source);
  video::Script script{
      .header = std::string(as_text(decoder->subtitle_header, decoder->subtitle_header_size)),
      .fonts = attached_fonts(format)};
  // Subtitles by themselves start at 0, and not with their first line.
  const std::int64_t zero = format.nb_streams > 1 ? demuxer.start_time() / 1000 : 0;
  for (AVStream* other : streams_of(format)) {
    if (other != &source) other->discard = AVDISCARD_ALL;
  }
  video::Problems problems;
  std::int64_t text_bytes = 0;
  while (const Owned<AVPacket> packet = demuxer.read(problems)) {
    if (packet->stream_index != source.index || packet->pts == AV_NOPTS_VALUE) continue;
    const auto milliseconds = [&](std::int64_t time) {
      return av_rescale_q(time, source.time_base, {1, 1000});
    };
    AVSubtitle subtitle{};
    const std::unique_ptr<AVSubtitle, void (*)(AVSubtitle*)> guard(&subtitle, avsubtitle_free);
    int decoded = 0;
    if (avcodec_decode_subtitle2(decoder.get(), &subtitle, &decoded, packet.get()) < 0) {
      fail("the subtitle {} is damaged, or is not in UTF-8; save the subtitles in that encoding",
           demuxer.place());
    }
    for (const AVSubtitleRect* part : std::span(subtitle.rects, subtitle.num_rects)) {
      if (part->ass == nullptr) continue;
      script.events.push_back(
          {part->ass, milliseconds(packet->pts) - zero, milliseconds(packet->duration)});
      check_limit(Limit::subtitles, std::ssize(script.events), "a file");
      check_limit(Limit::text_bytes, text_bytes += std::ssize(script.events.back().line),
                  "a file's subtitles");
    }
  }
  return script;
}

}  // namespace gaso::ffmpeg

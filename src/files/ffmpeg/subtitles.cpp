#include "subtitles.hpp"

#include "base/error.hpp"
#include "muxer.hpp"

namespace gaso::ffmpeg {
namespace {

AVCodecID text_codec_of(std::string_view muxer) {
  if (muxer == "matroska") return AV_CODEC_ID_SUBRIP;
  if (muxer == "webm") return AV_CODEC_ID_WEBVTT;
  return is_quicktime(muxer) ? AV_CODEC_ID_MOV_TEXT : AV_CODEC_ID_NONE;
}

}  // namespace

std::unique_ptr<SubtitleConverter> SubtitleConverter::create(const AVStream& stream,
                                                             std::string_view muxer) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* decoder = avcodec_find_decoder(id);
  const AVCodec* encoder = avcodec_find_encoder(text_codec_of(muxer));
  if (decoder == nullptr || encoder == nullptr ||
      (avcodec_descriptor_get(id)->props & AV_CODEC_PROP_TEXT_SUB) == 0) {
    return nullptr;
  }
  auto converter = std::make_unique<SubtitleConverter>();
  AVCodecContext& from = *(converter->decoder_ = owned(avcodec_alloc_context3(decoder)));
  AVCodecContext& to = *(converter->encoder_ = owned(avcodec_alloc_context3(encoder)));
  check(avcodec_parameters_to_context(&from, stream.codecpar));
  from.pkt_timebase = to.time_base = stream.time_base;
  if (avcodec_open2(&from, decoder, nullptr) < 0 || from.subtitle_header == nullptr) return nullptr;
  to.subtitle_header = reinterpret_cast<std::uint8_t*>(
      av_strndup(reinterpret_cast<const char*>(from.subtitle_header), from.subtitle_header_size));
  to.subtitle_header_size = from.subtitle_header_size;
  return avcodec_open2(&to, encoder, nullptr) < 0 ? nullptr : std::move(converter);
}

Owned<AVPacket> SubtitleConverter::convert(AVPacket& packet) {
  constexpr int most_bytes = 1 << 16;
  AVSubtitle subtitle{};
  const std::unique_ptr<AVSubtitle, void (*)(AVSubtitle*)> guard(&subtitle, avsubtitle_free);
  int decoded = 0;
  int size = avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, &packet);
  if (size >= 0 && (decoded == 0 || subtitle.num_rects == 0)) return nullptr;
  Owned<AVPacket> result = owned(av_packet_alloc());
  check(av_new_packet(result.get(), most_bytes));
  if (size >= 0)
    size = avcodec_encode_subtitle(encoder_.get(), result->data, most_bytes, &subtitle);
  if (size < 0) fail("{}", error_text(size));
  av_shrink_packet(result.get(), size);
  result->pts = result->dts = packet.pts;
  result->duration = packet.duration;
  return size > 0 ? std::move(result) : nullptr;
}

}  // namespace gaso::ffmpeg

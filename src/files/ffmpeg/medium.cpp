// What a container and its codec can say about their frames.
#include <algorithm>

#include "encoder_choice.hpp"
#include "entries.hpp"
#include "muxer.hpp"
#include "origin.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

bool holds_rotation(std::string_view muxer) {
  return is_quicktime(muxer) ||
         (muxer == "matroska" && avformat_version() >= AV_VERSION_INT(60, 16, 0));
}

Medium::Timing timing_of(const video::Container& container, const AVCodec& codec) {
  const std::string_view muxer = container.muxer;
  const bool has_no_times = container.kind == video::Container::Kind::raw && muxer != "ivf";
  if (has_no_times || has_constant_rate(container, codec)) return Medium::Timing::constant;
  const bool is_coarse = muxer == "matroska" || muxer == "webm" || muxer == "flv" ||
                         muxer == "asf" || container.kind == video::Container::Kind::animation;
  return is_coarse ? Medium::Timing::milliseconds : Medium::Timing::exact;
}

bool holds_colour_tags(const video::Container& container, const AVCodec& codec) {
  constexpr std::array in_stream{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1,
                                 AV_CODEC_ID_MPEG2VIDEO};
  const std::string_view muxer = container.muxer;
  return is_quicktime(muxer) || muxer == "matroska" || muxer == "webm" ||
         std::ranges::count(in_stream, codec.id) > 0;
}

// Players show these as progressive, whatever the container says.
bool knows_no_fields(const AVCodec& codec) {
  constexpr std::array codecs{AV_CODEC_ID_VP8,    AV_CODEC_ID_VP9,  AV_CODEC_ID_AV1,
                              AV_CODEC_ID_THEORA, AV_CODEC_ID_WMV2, AV_CODEC_ID_FLV1};
  return std::ranges::count(codecs, codec.id) > 0;
}

Size size_multiple_for(const EncoderChoice& choice, const Tags& tags) {
  const AVCodecID id = choice.codec->id;
  const std::string_view name = choice.codec->name;
  if (id != AV_CODEC_ID_H264 && id != AV_CODEC_ID_HEVC && name != "libsvtav1" && name != "libxvid")
    return {1, 1};
  const AVPixFmtDescriptor& about = *av_pix_fmt_desc_get(choice.pixels);
  const int fields = id == AV_CODEC_ID_H264 && tags.field_order != FieldOrder::progressive ? 2 : 1;
  return {1 << about.log2_chroma_w, fields << about.log2_chroma_h};
}

}  // namespace

Medium medium_for(const video::Container& container, const video::Stream& stream,
                  const video::WriteOptions& options) {
  using Kind = video::Container::Kind;
  const EncoderChoice choice = choose_encoder(container, stream, options);
  const AVCodec& codec = *choice.codec;
  const Tags& tags = stream.layout.tags;
  const bool is_animation = container.kind == Kind::animation;
  // NUT and AVI cannot tag a lossless codec's samples, which are still to come back unchanged.
  const bool is_archive = container.kind == Kind::full && is_lossless(choice);
  const bool is_opaque_gif = choice.pixels == AV_PIX_FMT_PAL8 && !stream.layout.format.has_alpha();
  Medium medium{.format = is_opaque_gif ? Format{} : nearest_format(choice.pixels),
                .is_viewed = container.kind != Kind::raw,
                .holds_profile = is_quicktime(container.muxer) && stream.origin && tags.profile &&
                                 tags.profile == stream.origin->stream.layout.tags.profile,
                .holds_colour_tags = is_archive || holds_colour_tags(container, codec),
                .holds_pixel_aspect = !is_animation,
                .holds_fields = is_archive || (!is_animation && !knows_no_fields(codec)),
                .holds_rotation = holds_rotation(container.muxer) && stream.origin,
                .size_multiple = size_multiple_for(choice, tags),
                .timing = timing_of(container, codec)};
  if (medium.is_viewed && !medium.holds_colour_tags && medium.format.is_yuv()) {
    const Tags guessed =
        with_guessed_tags({stream.layout.width, stream.layout.height, medium.format}).tags;
    // These are BT.601 by definition, and the encoder gives JPEG its full range itself.
    const bool is_601 = codec.id == AV_CODEC_ID_WEBP || codec.id == AV_CODEC_ID_THEORA ||
                        codec.id == AV_CODEC_ID_MJPEG;
    medium.matrix = is_601 ? Matrix::bt601 : guessed.matrix;
    medium.range = codec.id == AV_CODEC_ID_MJPEG ? Range::unspecified : guessed.range;
  }
  return medium;
}

}  // namespace gaso::ffmpeg

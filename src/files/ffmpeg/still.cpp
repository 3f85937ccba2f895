#include <cmath>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "colours.hpp"
#include "decoder.hpp"
#include "demuxer.hpp"
#include "encoder.hpp"
#include "entries.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"
#include "muxer.hpp"

namespace gaso::ffmpeg {
namespace {

// GIFs and palettes are decoded with alpha whether or not they use it.
bool has_idle_alpha(const AVFrame& frame, AVCodecID codec) {
  const bool palette = frame.format == AV_PIX_FMT_PAL8;
  if (!palette && (codec != AV_CODEC_ID_GIF || frame.format != AV_PIX_FMT_BGRA)) return false;
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    const std::uint8_t* row = frame.data[0] + y * frame.linesize[0];
    for (std::ptrdiff_t x = 0; x < frame.width; ++x) {
      if ((palette ? frame.data[1][4 * row[x] + 3] : row[4 * x + 3]) != 255) return false;
    }
  }
  return true;
}

Format picture_format(const AVFrame& frame, AVCodecID codec) {
  const Format near = nearest_format(stored_pixels(frame));
  if (near.channels <= Channels::graya || is_float(near.type)) return near;
  return {near.has_alpha() && !has_idle_alpha(frame, codec) ? Channels::rgba : Channels::rgb,
          near.type};
}

Options options_for(const AVCodec& codec, int quality) {
  const auto text = [](double number) { return fmt::format("{}", number); };
  if (codec.id == AV_CODEC_ID_AV1) {
    return {{"crf", text(std::round((100 - quality) * 0.63))}, {"cpu-used", "6"}};
  }
  // A distance of 1 is about JPEG's 90.
  if (codec.id == AV_CODEC_ID_JPEGXL) return {{"distance", text((100 - quality) * 0.1)}};
  return {};
}

AVPixelFormat pixels_for(const AVCodec& codec, const Format& format) {
  if (codec.id == AV_CODEC_ID_AV1) return AV_PIX_FMT_YUV444P;
  return best_pixels(codec, nearest_pixels(format));
}

}  // namespace

video::Still decode_still(std::string_view bytes) {
  video::ByteSource source(bytes);
  Demuxer demuxer(source);
  const AVStream& stream = demuxer.main_video();
  Decoder decoder(stream, std::nullopt);
  video::Problems problems;
  const auto next_packet = [&] {
    Owned<AVPacket> packet;
    while ((packet = demuxer.read(problems)) && packet->stream_index != stream.index) continue;
    return packet;
  };
  decoder.send(next_packet().get());
  Owned<AVFrame> frame = decoder.receive();
  if (!frame) {
    decoder.send(nullptr);
    frame = decoder.receive();
  }
  const std::optional<std::string> complaint = decoder.take_complaint();
  if (!frame || complaint) {
    fail("it is cut off, damaged or of a kind that FFmpeg cannot decode ({})",
         complaint.value_or("it has no picture"));
  }

  const Format format = picture_format(*frame, stream.codecpar->codec_id);
  Layout layout{frame->width, frame->height, format};
  if (format.has_alpha()) layout.tags.alpha = Alpha::straight;
  const Tags tagged = tags_of(*frame, stored_pixels(*frame));
  layout.tags.transfer = tagged.transfer;
  layout.tags.primaries = tagged.primaries;
  const Owned<AVFrame> converted = allocate_frame(*pixels_of(format), layout.width, layout.height);
  Converter().convert(*frame, *converted);

  video::Still still;
  still.image = Image(layout);
  copy_on_host(view_of(*converted, layout), still.image);
  // AV1 holds RGB itself only where it is to lose nothing.
  still.is_lossless =
      stream.codecpar->codec_id == AV_CODEC_ID_AV1 && frame->colorspace == AVCOL_SPC_RGB;
  still.more_frames = next_packet() != nullptr;
  if (const AVFrameSideData* icc = av_frame_get_side_data(frame.get(), AV_FRAME_DATA_ICC_PROFILE)) {
    still.icc = as_text(icc->data, icc->size);
  }
  return still;
}

std::string encode_still(const ConstView& image, const video::StillType& type, int quality) {
  const AVCodec* codec = avcodec_find_encoder_by_name(type.encoder);
  if (codec == nullptr) fail("this FFmpeg was built without {}", type.encoder);
  EncoderSettings settings;
  settings.choice = {codec, pixels_for(*codec, image.layout.format), options_for(*codec, quality)};
  settings.layout = image.layout;
  settings.global_header = type.muxer != nullptr;
  Encoder encoder(settings);

  std::string bytes;
  std::optional<Muxer> muxer;
  if (type.muxer != nullptr) {
    muxer.emplace(type.muxer, sink_into(bytes));
    check(avcodec_parameters_from_context(muxer->add_stream(settings.time_base).codecpar,
                                          &encoder.context()));
    muxer->start();
  }
  const auto take = [&](const AVPacket& packet) {
    if (muxer) return muxer->write(packet, 0);
    bytes += as_text(packet.data, packet.size);
  };
  encoder.encode(image, nullptr, false, 0, 1, take);
  encoder.drain(take);
  if (muxer) muxer->finish();
  return bytes;
}

}  // namespace gaso::ffmpeg

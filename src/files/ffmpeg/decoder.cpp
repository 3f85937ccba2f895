#include "decoder.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
}

#include <string_view>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "gpu_frames.hpp"

namespace gaso::ffmpeg {
namespace {

// Older standards let decoders round differently, and every device must give the same pixels.
bool decodes_exactly(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_VP8 ||
         codec == AV_CODEC_ID_VP9 || codec == AV_CODEC_ID_AV1;
}

const AVCodec* find_decoder(const AVStream& stream, bool on_gpu) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* special = nullptr;
  // FFmpeg's own VP8 and VP9 ignore alpha, and its own AV1 is the one that can use a GPU.
  const char* alpha = tag_of(stream.metadata, "alpha_mode");
  if (alpha != nullptr && std::string_view(alpha) == "1") {
    if (id == AV_CODEC_ID_VP8) special = avcodec_find_decoder_by_name("libvpx");
    if (id == AV_CODEC_ID_VP9) special = avcodec_find_decoder_by_name("libvpx-vp9");
  }
  if (on_gpu && id == AV_CODEC_ID_AV1) special = avcodec_find_decoder_by_name("av1");
  return special != nullptr ? special : avcodec_find_decoder(id);
}

// Many webcams write a segment that the JPEG decoder skips with this complaint.
bool is_harmless(std::string_view complaint) {
  return complaint.starts_with("unable to decode APP fields");
}

// FFmpeg passes on whatever number a file gives, even one that its enumerations cannot hold.
void forget_unknown_colours(AVFrame& frame) {
  const auto forget = []<class Code>(Code& code, const char* (*name_of)(Code), Code unknown) {
    if (name_of(static_cast<Code>(stored_at<int>(&code))) == nullptr) code = unknown;
  };
  forget(frame.color_primaries, av_color_primaries_name, AVCOL_PRI_UNSPECIFIED);
  forget(frame.color_trc, av_color_transfer_name, AVCOL_TRC_UNSPECIFIED);
  forget(frame.colorspace, av_color_space_name, AVCOL_SPC_RESERVED);
  forget(frame.color_range, av_color_range_name, AVCOL_RANGE_UNSPECIFIED);
  forget(frame.chroma_location, av_chroma_location_name, AVCHROMA_LOC_UNSPECIFIED);
}

}  // namespace

Decoder::Decoder(const AVStream& stream, const std::optional<video::GpuQueue>& gpu) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = find_decoder(stream, gpu.has_value());
  if (codec == nullptr) fail("this FFmpeg cannot decode its codec, {}", avcodec_get_name(id));
  codec_ = owned(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(codec_.get(), stream.codecpar));
  codec_->opaque = static_cast<Log*>(&hooks_);
  codec_->pkt_timebase = stream.time_base;
  const std::int64_t pixels = std::int64_t{codec_->width} * codec_->height;
  check_limit(Limit::pixels, pixels, "a frame");
  // For frames that grow later. FFmpeg counts its padding too.
  codec_->max_pixels = std::min<std::int64_t>(INT_MAX, limit_of(Limit::pixels) + (1 << 20));
  codec_->thread_count = 0;
  // Otherwise it keeps columns that should be cropped from the left, to keep rows aligned.
  codec_->flags |= AV_CODEC_FLAG_UNALIGNED;
  use_frame_memory();
  if (gpu && decodes_exactly(id)) use_nvdec(*gpu);
  if (const int result = avcodec_open2(codec_.get(), codec, nullptr); result < 0) {
    fail("its {} cannot be decoded ({})", avcodec_get_name(id), hooks_.cause(result));
  }
}

void Decoder::use_frame_memory() {
  codec_->get_buffer2 = [](AVCodecContext* codec, AVFrame* frame, int flags) {
    auto* hooks = static_cast<Hooks*>(static_cast<Log*>(codec->opaque));
    return hooks->memory.fill(*codec, *frame, flags);
  };
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  codec_->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

// With a device, FFmpeg prefers it, and falls back to the CPU for what NVDEC lacks.
void Decoder::use_nvdec(const video::GpuQueue& gpu) {
  // Frames wait in queues while they are still the decoder's.
  constexpr int frames_in_flight = 10;
  codec_->hw_device_ctx = cuda_device_for(gpu).release();
  if (codec_->hw_device_ctx == nullptr) return;
  codec_->extra_hw_frames = frames_in_flight;
  codec_->thread_count = 1;
}

void Decoder::send(const AVPacket* packet, bool is_wanted) {
  // In HEVC, a higher layer may still lean on a frame that FFmpeg would skip.
  codec_->skip_frame =
      is_wanted || codec_->codec_id != AV_CODEC_ID_H264 ? AVDISCARD_DEFAULT : AVDISCARD_NONREF;
  // An empty packet would mean the end.
  if (packet != nullptr && packet->size == 0) return;
  const int result = avcodec_send_packet(codec_.get(), packet);
  if (result == AVERROR(ENOMEM)) check(result);
  if (result < 0 && result != AVERROR_EOF) complaint_ = error_text(result);
}

Owned<AVFrame> Decoder::receive() {
  // While it drains, each damaged packet that a thread still held is one failure.
  constexpr int most_failures = 64;
  Owned<AVFrame> frame = owned(av_frame_alloc());
  for (int failures = 0; failures < most_failures; ++failures) {
    const int result = avcodec_receive_frame(codec_.get(), frame.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) break;
    if (result >= 0) {
      if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
        complaint_ = "part of a frame was guessed";
      }
      forget_unknown_colours(*frame);
      return frame;
    }
    if (result == AVERROR(ENOMEM)) check(result);
    complaint_ = error_text(result);
  }
  return nullptr;
}

std::optional<std::string> Decoder::take_complaint() {
  std::vector<std::string> logged = hooks_.take();
  std::erase_if(logged, is_harmless);
  if (!logged.empty()) complaint_ = logged.front();
  return std::exchange(complaint_, std::nullopt);
}

AVPixelFormat Decoder::software_pixels(const AVFrame& frame) const {
  return frame.hw_frames_ctx != nullptr ? codec_->sw_pix_fmt : stored_pixels(frame);
}

AVPixelFormat stored_pixels(const AVFrame& frame) {
  if (frame.hw_frames_ctx == nullptr) return static_cast<AVPixelFormat>(frame.format);
  return reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
}

}  // namespace gaso::ffmpeg

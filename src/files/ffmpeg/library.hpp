// FFmpeg's objects with owners, and what differs between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "video/video.hpp"

namespace gaso::ffmpeg {

struct Free {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFormatContext* format) const;
  void operator()(AVIOContext* io) const;
};

template <class Object>
using Owned = std::unique_ptr<Object, Free>;

template <class Object>
Owned<Object> owned(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<Object>(object);
}

inline constexpr AVRational microseconds{1, AV_TIME_BASE};
inline AVRational to_av(Rational ratio) { return {ratio.num, ratio.den}; }
inline Rational from_av(AVRational ratio) { return Rational::of(ratio.num, ratio.den); }

std::string error_text(int code);
// For calls that no input should make fail.
void check(int result);

using ReadBytes = int (*)(void* user, std::uint8_t* into, int count);
using Seek = std::int64_t (*)(void* user, std::int64_t offset, int whence);
#if LIBAVFORMAT_VERSION_MAJOR >= 61
using WrittenByte = const std::uint8_t;
#else
using WrittenByte = std::uint8_t;
#endif
using WriteBytes = int (*)(void* user, WrittenByte* bytes, int count);
// Without `seek` it acts as a pipe.
Owned<AVIOContext> custom_io(void* user, ReadBytes read, WriteBytes write, Seek seek);
// Makes the context unable to open any file or address by itself.
void forbid_opening(AVFormatContext& format);

std::span<AVStream* const> streams_of(const AVFormatContext& format);
inline bool is_cover(const AVStream& stream) {
  return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}
inline bool is_always_lossless(AVCodecID codec) {
  const AVCodecDescriptor* about = avcodec_descriptor_get(codec);
  return about != nullptr &&
         (about->props & (AV_CODEC_PROP_LOSSLESS | AV_CODEC_PROP_LOSSY)) == AV_CODEC_PROP_LOSSLESS;
}
// Null if there is no such key.
const char* tag_of(const AVDictionary* tags, const char* key);

struct SideData {
  AVPacketSideDataType type{};
  std::span<const std::uint8_t> bytes;

  template <class Record>
  const Record& as() const {
    return *reinterpret_cast<const Record*>(bytes.data());
  }
};

std::vector<SideData> side_data_of(const AVStream& stream);
void add_side_data(AVStream& stream, const SideData& data);
// Codec parameters with their side data.
void copy_parameters(const AVStream& from, AVStream& to);

// Empty if the encoder takes any.
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder);
std::int64_t duration_of(const AVFrame& frame);
FieldOrder field_order_of(const AVFrame& frame);
void set_field_order(AVFrame& frame, FieldOrder order);

}  // namespace gaso::ffmpeg

// FFmpeg's objects with owners, and what differs between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "video/video.hpp"

namespace gaso::ffmpeg {

struct Free {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVFormatContext* format) const;
  void operator()(AVIOContext* io) const;
};

template <class Object>
using Owned = std::unique_ptr<Object, Free>;

// FFmpeg gives null when it is out of memory.
template <class Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

template <class Object>
Owned<Object> owned(Object* object) {
  return Owned<Object>(allocated(object));
}

inline constexpr AVRational microseconds{1, AV_TIME_BASE};
inline AVRational to_av(Rational ratio) { return {ratio.num, ratio.den}; }
inline Rational from_av(AVRational ratio) { return Rational::of(ratio.num, ratio.den); }

std::string error_text(int code);
// For calls that no input should make fail.
void check(int result);

// Reads or writes through a function of ours. What that throws is kept until `rethrow`, since it
// cannot pass through FFmpeg.
class Io {
 public:
  // Returns how many of the bytes at that position it has moved.
  using Move = std::function<std::size_t(std::int64_t position, std::span<char> bytes)>;

  // Without a size it acts as a pipe.
  Io(Move move, bool writes, std::optional<std::int64_t> size);

  AVIOContext* get() const { return context_.get(); }
  // Also makes the format unable to open any file or address by itself.
  void serve(AVFormatContext& format) const;
  void rethrow() const;

 private:
  int move(char* bytes, int count);
  static std::int64_t seek(void* user, std::int64_t offset, int whence);

  Move move_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::exception_ptr failure_;
  Owned<AVIOContext> context_;
};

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
std::vector<int> sample_rates_of(const AVCodec& encoder);
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder);
std::int64_t duration_of(const AVFrame& frame);
FieldOrder field_order_of(const AVFrame& frame);
void set_field_order(AVFrame& frame, FieldOrder order);

}  // namespace gaso::ffmpeg

#include "library.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

#define GASO_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 0))
#define GASO_FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 0))

namespace gaso::ffmpeg {
namespace {

template <class Item>
std::vector<Item> listed(const Item* next, Item end) {
  std::vector<Item> items;
  for (; next != nullptr && *next != end; ++next) items.push_back(*next);
  return items;
}

#if GASO_FFMPEG_7_1
template <class Item>
std::vector<Item> supported(const AVCodec& encoder, AVCodecConfig kind, Item end) {
  const void* found = nullptr;
  check(avcodec_get_supported_config(nullptr, &encoder, kind, 0, &found, nullptr));
  return listed(static_cast<const Item*>(found), end);
}
#endif

}  // namespace

void Free::operator()(AVFormatContext* format) const {
  format->iformat != nullptr ? avformat_close_input(&format) : avformat_free_context(format);
}

void Free::operator()(AVIOContext* io) const {
  av_free(io->buffer);
  avio_context_free(&io);
}

std::string error_text(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());
  return text.data();
}

void check(int result) {
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (result < 0) fail("FFmpeg failed: {}", error_text(result));
}

Io::Io(Move move, bool writes, std::optional<std::int64_t> size)
    : move_(std::move(move)), size_(size.value_or(0)) {
  constexpr int buffer_bytes = 64 << 10;
  // Whether the bytes to write are const depends on FFmpeg's version.
  const auto call = [](void* user, auto* bytes, int count) {
    return static_cast<Io*>(user)->move(reinterpret_cast<char*>(const_cast<std::uint8_t*>(bytes)),
                                        count);
  };
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_bytes)));
  const auto seeker = size ? seek : nullptr;
  context_ =
      owned(writes ? avio_alloc_context(buffer, buffer_bytes, 1, this, nullptr, call, seeker)
                   : avio_alloc_context(buffer, buffer_bytes, 0, this, call, nullptr, seeker));
}

int Io::move(char* bytes, int count) try {
  const auto moved = static_cast<int>(move_(position_, {bytes, std::size_t(count)}));
  if (moved == 0) return AVERROR_EOF;
  position_ += moved;
  size_ = std::max(size_, position_);
  return moved;
} catch (...) {
  failure_ = std::current_exception();
  return AVERROR(EIO);
}

std::int64_t Io::seek(void* user, std::int64_t offset, int whence) {
  Io& self = *static_cast<Io*>(user);
  if (whence == AVSEEK_SIZE) return self.size_;
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  return self.position_ = offset;
}

void Io::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Io::serve(AVFormatContext& format) const {
  format.pb = get();
  format.io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  // Some demuxers go round `io_open`. No protocol has this name.
  check(av_opt_set(&format, "protocol_whitelist", "none", 0));
}

std::span<AVStream* const> streams_of(const AVFormatContext& format) {
  return {format.streams, format.nb_streams};
}

const char* tag_of(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry != nullptr ? entry->value : nullptr;
}

std::vector<SideData> side_data_of(const AVStream& stream) {
#if GASO_FFMPEG_6_1
  const std::span all(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span all(stream.side_data, stream.nb_side_data);
#endif
  std::vector<SideData> list;
  for (const AVPacketSideData& data : all) list.push_back({data.type, {data.data, data.size}});
  return list;
}

void add_side_data(AVStream& stream, const SideData& data) {
#if GASO_FFMPEG_6_1
  AVCodecParameters& to = *stream.codecpar;
  std::uint8_t* bytes =
      allocated(av_packet_side_data_new(&to.coded_side_data, &to.nb_coded_side_data, data.type,
                                        data.bytes.size(), 0))
          ->data;
#else
  std::uint8_t* bytes = allocated(av_stream_new_side_data(&stream, data.type, data.bytes.size()));
#endif
  std::ranges::copy(data.bytes, bytes);
}

void copy_parameters(const AVStream& from, AVStream& to) {
  check(avcodec_parameters_copy(to.codecpar, from.codecpar));
  for (const SideData& data : side_data_of(from)) add_side_data(to, data);
}

#if GASO_FFMPEG_7_1
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder) {
  return supported(encoder, AV_CODEC_CONFIG_PIX_FORMAT, AV_PIX_FMT_NONE);
}
std::vector<int> sample_rates_of(const AVCodec& encoder) {
  return supported(encoder, AV_CODEC_CONFIG_SAMPLE_RATE, 0);
}
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return supported(encoder, AV_CODEC_CONFIG_SAMPLE_FORMAT, AV_SAMPLE_FMT_NONE);
}
#else
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder) {
  return listed(encoder.pix_fmts, AV_PIX_FMT_NONE);
}
std::vector<int> sample_rates_of(const AVCodec& encoder) {
  return listed(encoder.supported_samplerates, 0);
}
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return listed(encoder.sample_fmts, AV_SAMPLE_FMT_NONE);
}
#endif

std::int64_t duration_of(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR >= 58
  return frame.duration;
#else
  return frame.pkt_duration;
#endif
}

FieldOrder field_order_of(const AVFrame& frame) {
#if GASO_FFMPEG_6_1
  const bool interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool top_first = (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool interlaced = frame.interlaced_frame != 0;
  const bool top_first = frame.top_field_first != 0;
#endif
  if (!interlaced) return FieldOrder::progressive;
  return top_first ? FieldOrder::top_first : FieldOrder::bottom_first;
}

void set_field_order(AVFrame& frame, FieldOrder order) {
#if GASO_FFMPEG_6_1
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (order != FieldOrder::progressive) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (order == FieldOrder::top_first) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
  frame.interlaced_frame = order != FieldOrder::progressive;
  frame.top_field_first = order == FieldOrder::top_first;
#endif
}

}  // namespace gaso::ffmpeg

#include "demuxer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "base/error.hpp"

namespace gaso::ffmpeg {
namespace {

constexpr std::int64_t one_second = AV_TIME_BASE;

bool is_playlist(const AVInputFormat& type, std::string_view start) {
  constexpr auto names = std::to_array<std::string_view>({"hls", "dash", "concat", "sdp", "imf"});
  return std::ranges::count(names, type.name) > 0 || start.starts_with("#EXTM3U");
}

// An AVI file is a row of chunks, each of which starts with its length.
bool riff_overruns(video::ByteSource& bytes) {
  std::int64_t position = 0;
  std::array<char, 8> head{};
  while (bytes.read(position, head) == head.size() && std::string_view(head.data(), 4) == "RIFF") {
    std::uint32_t length = 0;
    std::memcpy(&length, &head[4], sizeof length);
    if (length == UINT32_MAX) return false;
    position += std::ssize(head) + length;
  }
  return position > *bytes.size();
}

// So is an MP4 file, and FFmpeg makes do in silence with half of its index.
bool box_overruns(video::ByteSource& bytes) {
  std::array<char, 16> head{};
  const auto number = [&](int first, int count) {
    std::uint64_t value = 0;
    for (int i = first; i < first + count; ++i) value = value << 8 | std::uint8_t(head[i]);
    return value;
  };
  for (std::int64_t position = 0; bytes.read(position, head) == head.size();) {
    const std::uint64_t length = number(0, 4) == 1 ? number(8, 8) : number(0, 4);
    if (length < 8) break;
    if (length > std::uint64_t(*bytes.size() - position)) {
      // Some cameras add data of their own after the last box.
      const std::string_view type(&head[4], 4);
      return type == "moov" || type == "moof" || type == "mdat";
    }
    position += static_cast<std::int64_t>(length);
  }
  return false;
}

}  // namespace

Demuxer::Demuxer(video::ByteSource& bytes)
    : bytes_(bytes), io_(custom_io(this, read_bytes, nullptr, bytes.size() ? seek : nullptr)) {
  const AVInputFormat* type = nullptr;
  av_probe_input_buffer2(io_.get(), &type, "", nullptr, 0, 0);
  rethrow();
  if (is_playlist(type != nullptr ? *type : AVInputFormat{.name = ""}, bytes.start())) {
    fail("it is a playlist, and gaso reads no file or address but the one that it is given");
  }
  if (type == nullptr) fail("it is not a picture or video of any known type");

  format_ = owned(avformat_alloc_context());
  format_->opaque = &log_;
  format_->pb = io_.get();
  forbid_opening(*format_);
  // A failure frees the context.
  AVFormatContext* opened = format_.release();
  const int result = avformat_open_input(&opened, "", type, nullptr);
  format_.reset(opened);
  rethrow();
  if (result < 0) fail("it is cut off or damaged ({})", log_.cause(result));
}

int Demuxer::read_bytes(void* user, std::uint8_t* into, int count) {
  Demuxer& self = *static_cast<Demuxer*>(user);
  try {
    const std::size_t got =
        self.bytes_.read(self.position_, {reinterpret_cast<char*>(into), std::size_t(count)});
    self.position_ += static_cast<std::int64_t>(got);
    return got == 0 ? AVERROR_EOF : static_cast<int>(got);
  } catch (...) {
    self.failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

std::int64_t Demuxer::seek(void* user, std::int64_t offset, int whence) {
  Demuxer& self = *static_cast<Demuxer*>(user);
  if (whence == AVSEEK_SIZE) return *self.bytes_.size();
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  return self.position_ = offset;
}

void Demuxer::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Demuxer::study() {
  // Whatever is wrong shows again when the packets are read.
  avformat_find_stream_info(format_.get(), nullptr);
  rethrow();
}

AVStream& Demuxer::main_video() const {
  AVStream* best = nullptr;
  const auto is_default = [](const AVStream* stream) {
    return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
  };
  for (AVStream* stream : streams_of(*format_)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO || is_cover(*stream)) continue;
    // An animated AVIF starts with a still, for programs that show no more.
    if (best == nullptr || (is_default(stream) && !is_default(best)) ||
        (best->nb_frames == 1 && stream->nb_frames > 1)) {
      best = stream;
    }
  }
  if (best == nullptr) fail("it holds no picture or video");
  return *best;
}

std::int64_t Demuxer::start_time() const {
  if (format_->start_time == AV_NOPTS_VALUE) return 0;
  // Elsewhere, what comes before 0 only primes a decoder.
  return is_broadcast() ? format_->start_time : std::max<std::int64_t>(format_->start_time, 0);
}

bool Demuxer::skip_towards(std::int64_t time, const std::function<void()>& beforehand) {
  // A broadcast has no index of key frames, and elsewhere frames may lean on the key frame before.
  const std::int64_t target = time - (is_broadcast() ? 20 : 1) * one_second;
  const bool has_clock = (format_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
  if (target <= start_time() || !bytes_.size() || !has_clock) return false;
  beforehand();
  const AVStream& stream = main_video();
  const std::int64_t stamp = av_rescale_q(target, microseconds, stream.time_base);
  const int result = avformat_seek_file(format_.get(), stream.index, INT64_MIN, stamp, stamp, 0);
  rethrow();
  if (result >= 0) expected_.clear();  // This jump is not one of the clock's.
  return result >= 0;
}

bool Demuxer::is_shorter_than_stated() const {
  if (!bytes_.size()) return false;
  const std::string_view name = format_->iformat->name;
  if (name == "avi") return riff_overruns(bytes_);
  if (name.starts_with("mov,") && box_overruns(bytes_)) return true;
  return std::ranges::any_of(streams_of(*format_), [&](AVStream* stream) {
    const AVIndexEntry* last =
        avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    return last != nullptr && last->pos + last->size > *bytes_.size();
  });
}

// Recordings that were joined or paused go on where they left off. The first stream to jump decides
// by how much, and the others follow when they get there, which keeps them in step.
void Demuxer::smooth_clock(AVPacket& packet) {
  const AVStream& stream = *format_->streams[packet.stream_index];
  expected_.resize(format_->nb_streams);
  shifts_.resize(format_->nb_streams, clock_shift_);
  std::optional<std::int64_t>& expected = expected_[stream.index];
  std::int64_t& shift = shifts_[stream.index];
  const AVMediaType type = stream.codecpar->codec_type;
  if (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO) {
    shift = clock_shift_;
  } else if (packet.dts != AV_NOPTS_VALUE) {
    const std::int64_t time = av_rescale_q(packet.dts, stream.time_base, microseconds);
    if (expected && (time < *expected - one_second / 4 || time > *expected + 10 * one_second)) {
      if (shift == clock_shift_) {
        clock_shift_ += *expected - time;
      }
      shift = clock_shift_;
    }
    expected = time + av_rescale_q(packet.duration, stream.time_base, microseconds);
  }
  for (std::int64_t* stamp : {&packet.pts, &packet.dts}) {
    if (*stamp != AV_NOPTS_VALUE) *stamp += av_rescale_q(shift, microseconds, stream.time_base);
  }
}

Owned<AVPacket> Demuxer::read(video::Problems& problems) {
  constexpr int most_failures = 100;
  Owned<AVPacket> packet = owned(av_packet_alloc());
  for (int failures = 0; failures < most_failures; ++failures) {
    const int result = av_read_frame(format_.get(), packet.get());
    rethrow();
    const bool at_end = io_->eof_reached != 0;
    std::vector<std::string> complaints = log_.take();
    if (result < 0 && result != AVERROR_EOF) complaints.push_back(error_text(result));
    if (result >= 0 && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
      complaints.emplace_back("a packet is incomplete");
    }
    if (!complaints.empty() && at_end && (result < 0 || packet->flags & AV_PKT_FLAG_CORRUPT)) {
      problems.cut_off = true;
    } else if (!complaints.empty()) {
      problems.add_damage(fmt::format("{}: {}", place(), complaints.front()));
    }
    if (result >= 0) {
      if (is_broadcast()) smooth_clock(*packet);
      const AVRational unit = format_->streams[packet->stream_index]->time_base;
      const std::int64_t stamp = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
      if (stamp != AV_NOPTS_VALUE) reached_ = av_rescale_q(stamp, unit, microseconds);
      return packet;
    }
    if (result == AVERROR_EOF || at_end) {
      problems.cut_off |= is_shorter_than_stated();
      return nullptr;
    }
  }
  problems.cut_off = true;
  return nullptr;
}

std::string Demuxer::place() const {
  const std::int64_t time = std::max<std::int64_t>(reached_.value_or(0) - start_time(), 0);
  return fmt::format("near {:.2f} s", static_cast<double>(time) / one_second);
}

}  // namespace gaso::ffmpeg

#include "demuxer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "base/bytes.hpp"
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
    const auto length = stored_at<std::uint32_t>(&head[4]);
    if (length == UINT32_MAX) return false;
    position += std::ssize(head) + length;
  }
  return position > *bytes.size();
}

// So is an MP4 file, and FFmpeg makes do in silence with half of its index.
bool box_overruns(video::ByteSource& bytes) {
  std::array<char, 16> head{};
  const std::string_view text(head.data(), head.size());
  for (std::int64_t position = 0; bytes.read(position, head) == head.size();) {
    const std::uint64_t length =
        number_at(text, 0, 4) == 1 ? number_at(text, 8, 8) : number_at(text, 0, 4);
    if (length < 8) break;
    if (length > std::uint64_t(*bytes.size() - position)) {
      // Some cameras add data of their own after the last box.
      const std::string_view type = text.substr(4, 4);
      return type == "moov" || type == "moof" || type == "mdat";
    }
    position += static_cast<std::int64_t>(length);
  }
  return false;
}

// Returns whether there were any.
bool forget_absurd_times(AVPacket& packet, AVRational unit) {
  const bool has_absurd_duration = !is_believable(packet.duration, unit);
  if (has_absurd_duration) packet.duration = 0;
  bool found = false;
  for (std::int64_t* stamp : {&packet.pts, &packet.dts}) {
    if (*stamp == AV_NOPTS_VALUE || is_believable(*stamp, unit)) continue;
    *stamp = AV_NOPTS_VALUE;
    found = true;
  }
  return found || has_absurd_duration;
}

}  // namespace

bool is_believable(std::int64_t time, AVRational unit) {
  const double ticks = std::abs(static_cast<double>(time));
  return ticks < 0x1p61 && ticks * av_q2d(unit) < 4e9;
}

Demuxer::Demuxer(video::ByteSource& bytes)
    : bytes_(bytes), io_(std::bind_front(&video::ByteSource::read, &bytes), false, bytes.size()) {
  const AVInputFormat* type = nullptr;
  av_probe_input_buffer2(io_.get(), &type, "", nullptr, 0, 0);
  io_.rethrow();
  if (is_playlist(type != nullptr ? *type : AVInputFormat{.name = ""}, bytes.start())) {
    fail("it is a playlist, and gaso reads no file or address but the one that it is given");
  }
  if (type == nullptr) fail("it is not a picture or video of any known type");

  format_ = owned(avformat_alloc_context());
  format_->opaque = &log_;
  io_.serve(*format_);
  // A failure frees the context.
  AVFormatContext* opened = format_.release();
  const int result = avformat_open_input(&opened, "", type, nullptr);
  format_.reset(opened);
  io_.rethrow();
  if (result < 0) fail("it is cut off or damaged ({})", log_.cause(result));
}

void Demuxer::study() {
  // Whatever is wrong shows again when the packets are read.
  avformat_find_stream_info(format_.get(), nullptr);
  io_.rethrow();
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
  if (!is_believable(format_->start_time, microseconds)) return 0;
  // Elsewhere, what comes before 0 only primes a decoder.
  return is_broadcast() ? format_->start_time : std::max<std::int64_t>(format_->start_time, 0);
}

bool Demuxer::skip_towards(std::int64_t target, const std::function<void()>& beforehand) {
  const bool has_clock = (format_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
  if (target <= start_time() || !bytes_.size() || !has_clock) return false;
  beforehand();
  const AVStream& stream = main_video();
  const std::int64_t stamp = av_rescale_q(target, microseconds, stream.time_base);
  const int result = avformat_seek_file(format_.get(), stream.index, INT64_MIN, stamp, stamp, 0);
  io_.rethrow();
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
    io_.rethrow();
    const bool at_end = io_.get()->eof_reached != 0;
    std::vector<std::string> complaints = log_.take();
    if (result < 0 && result != AVERROR_EOF) complaints.push_back(error_text(result));
    if (result >= 0 && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
      complaints.emplace_back("a packet is incomplete");
    }
    if (result >= 0 &&
        forget_absurd_times(*packet, format_->streams[packet->stream_index]->time_base)) {
      complaints.emplace_back("a packet's time is absurd");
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

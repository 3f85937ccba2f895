#include "muxer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::ffmpeg {

Io::Move sink_into(std::string& bytes) {
  return [&bytes](std::int64_t position, std::span<char> more) {
    bytes.resize(std::max<std::size_t>(bytes.size(), position));
    bytes.replace(position, more.size(), more.data(), more.size());
    return more.size();
  };
}

const AVOutputFormat& find_muxer(const char* name) {
  const AVOutputFormat* type = av_guess_format(name, nullptr, nullptr);
  if (type == nullptr) fail("this FFmpeg cannot write {} files", name);
  return *type;
}

bool is_muxer_option(const char* muxer, const std::string& name) {
  for (const AVClass* options : {find_muxer(muxer).priv_class, avformat_get_class()}) {
    if (options != nullptr &&
        av_opt_find(static_cast<void*>(&options), name.c_str(), nullptr, AV_OPT_FLAG_ENCODING_PARAM,
                    AV_OPT_SEARCH_FAKE_OBJ) != nullptr) {
      return true;
    }
  }
  return false;
}

bool is_quicktime(std::string_view muxer) {
  return muxer == "mp4" || muxer == "mov" || muxer == "3gp";
}

Muxer::Muxer(const char* name, Io::Move sink, bool can_seek)
    : io_(std::move(sink), true, can_seek ? std::optional(0) : std::nullopt) {
  AVFormatContext* made = nullptr;
  check(avformat_alloc_output_context2(&made, &find_muxer(name), nullptr, ""));
  format_.reset(made);
  format_->opaque = static_cast<Log*>(&log_);
  format_->flush_packets = 1;
  // Such as FLAC in MP4, which older versions have doubts about.
  format_->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  io_.serve(*format_);
}

void Muxer::check_call(int result) {
  io_.rethrow();
  if (log_.written) log_.written->rethrow();
  if (result == AVERROR(ENOMEM)) check(result);
  if (result < 0) fail("{}", log_.cause(result));
}

AVStream& Muxer::add_stream(AVRational time_base) {
  AVStream* stream = allocated(avformat_new_stream(format_.get(), nullptr));
  stream->time_base = time_base;
  clocks_.push_back({time_base});
  return *stream;
}

void Muxer::set(const char* option, const std::string& value) {
  av_opt_set(format_.get(), option, value.c_str(), AV_OPT_SEARCH_CHILDREN);
}

void Muxer::set_checked(const std::string& option, const std::string& value) {
  if (av_opt_set(format_.get(), option.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN) >= 0) return;
  fail<UsageError>("the muxer does not take {}={}; 'ffmpeg -h muxer={}' gives the values", option,
                   value, format_->oformat->name);
}

void Muxer::put_index_first(Io::Move source) {
  log_.written.emplace(std::move(source), false, 0);
  // Whatever name it asks for, it gets its own bytes.
  format_->io_open = [](AVFormatContext* format, AVIOContext** io, const char*, int flags,
                        AVDictionary**) {
    if (flags != AVIO_FLAG_READ) return AVERROR(EPERM);
    *io = static_cast<Hooks*>(static_cast<Log*>(format->opaque))->written->get();
    return 0;
  };
  format_->io_close2 = [](AVFormatContext*, AVIOContext*) { return 0; };
  set("movflags", "+faststart");
}

void Muxer::start() { check_call(avformat_write_header(format_.get(), nullptr)); }

void Muxer::write(const AVPacket& packet, int stream) {
  const Owned<AVPacket> copy = owned(av_packet_clone(&packet));
  Clock& clock = clocks_[stream];
  copy->stream_index = stream;
  copy->pos = -1;
  av_packet_rescale_ts(copy.get(), clock.unit, format_->streams[stream]->time_base);
  if (copy->dts == AV_NOPTS_VALUE) copy->dts = copy->pts != AV_NOPTS_VALUE ? copy->pts : clock.next;
  // A muxer gives up on a clock that runs backwards, as it does in damaged and badly joined files.
  const bool may_repeat = (format_->oformat->flags & AVFMT_TS_NONSTRICT) != 0;
  if (clock.last) copy->dts = std::max(copy->dts, *clock.last + (may_repeat ? 0 : 1));
  copy->pts = std::max(copy->pts, copy->dts);
  clock.last = copy->dts;
  clock.next = copy->dts + copy->duration;
  check_call(av_interleaved_write_frame(format_.get(), copy.get()));
}

void Muxer::finish() {
  const int result = av_write_trailer(format_.get());
  avio_flush(io_.get());
  check_call(result);
}

}  // namespace gaso::ffmpeg

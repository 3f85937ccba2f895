#include <algorithm>
#include <cmath>
#include <deque>

extern "C" {
#include <libavutil/hwcontext.h>
}

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "colours.hpp"
#include "decoder.hpp"
#include "describe.hpp"
#include "entries.hpp"
#include "headers.hpp"
#include "image/layout.hpp"
#include "packet_index.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

constexpr std::int64_t second = AV_TIME_BASE;

Owned<AVFrame> without_samples(const AVFrame& frame) {
  Owned<AVFrame> copy = owned(av_frame_alloc());
  check(av_frame_copy_props(copy.get(), &frame));
  copy->width = frame.width - static_cast<int>(frame.crop_left);
  copy->height = frame.height - static_cast<int>(frame.crop_top);
  return copy;
}

// Chroma moves by whole samples, as in players.
ConstView cropped(View view, const Margins& margins) {
  const Format& format = view.layout.format;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Size pair = channel_size({2, 2, format}, plane);
    const std::int64_t sample_bytes = plane_row_bytes({1, 1, format}, plane);
    view.planes[plane].data = view.planes[plane].row(margins.top * pair.height / 2) +
                              margins.left * pair.width / 2 * sample_bytes;
  }
  const Size size = margins.inside({view.layout.width, view.layout.height});
  view.layout.width = size.width;
  view.layout.height = size.height;
  return view;
}

Owned<AVFrame> downloaded(const AVFrame& frame) {
  Owned<AVFrame> copy = owned(av_frame_alloc());
  check(av_hwframe_transfer_data(copy.get(), &frame, 0));
  check(av_frame_copy_props(copy.get(), &frame));
  check(av_frame_apply_cropping(copy.get(), AV_FRAME_CROP_UNALIGNED));
  return copy;
}

// x264 and x265 list their settings before the first frame.
bool lists_lossless_settings(std::span<const std::uint8_t> bytes) {
  return has_any_part(as_text(bytes.data(), bytes.size()).substr(0, 4096), {" qp=0", " lossless "});
}

struct TimedFrame {
  Owned<AVFrame> frame;
  std::int64_t end = 0;
};

const AVStream& studied_video(Demuxer& demuxer) {
  demuxer.study();
  return demuxer.main_video();
}

class FfmpegReader final : public video::Reader {
 public:
  FfmpegReader(std::shared_ptr<video::ByteSource> bytes, const video::ReadOptions& options)
      : options_(options),
        origin_(std::make_shared<video::Origin>(std::move(bytes))),
        demuxer_(origin_->demuxer),
        video_(studied_video(demuxer_)),
        decoder_(video_, options.gpu) {
    origin_->video = &video_;
    if (options.start > 0) {
      // A time that was typed with a few digits still means the frame that it was rounded from.
      origin_->start = demuxer_.start_time() + std::llround(options.start * second) - second / 2000;
      skip_to_start();
    }
    if (options.end)
      end_ = demuxer_.start_time() + std::llround(*options.end * second) - second / 2000;
    if (!decode_ahead()) reject_emptiness();
    on_gpu_ = ahead_.front().frame->hw_frames_ctx != nullptr;
    look_for_repeated_fields();
    describe();
  }

  std::optional<video::Frame> read() override {
    if (!std::exchange(started_, true)) decoder_.decode_into(memory_);
    const bool is_counted_out = given_ == options_.frames;
    const bool has_frame = !is_counted_out && (!ahead_.empty() || decode_ahead());
    if (is_counted_out || (has_frame && micros(ahead_.front().frame->pts) >= end_)) {
      copy_until_end_of_video();
      return std::nullopt;
    }
    if (has_frame) end_of_given_ = ahead_.front().end;
    copy_waiting(has_frame && options_.has_limit() ? micros(end_of_given_) : end_);
    if (!has_frame) return std::nullopt;
    ++given_;
    Owned<AVFrame> frame = std::move(ahead_.front().frame);
    ahead_.pop_front();
    return present(std::move(frame));
  }

  video::Index index() override {
    if (std::optional<video::Index> quick =
            index_of_packets(*origin_, ahead_.front().frame->pts, problems_))
      return *quick;
    video::Index index = Reader::index();
    index.can_seek &= !demuxer_.has_jumped();
    return index;
  }

  bool decodes_on_gpu() const override { return on_gpu_; }
  void stop() override { origin_->bytes->stop(); }

 private:
  std::int64_t micros(std::int64_t time) const {
    return av_rescale_q(time, video_.time_base, microseconds);
  }

  std::int64_t micros(const AVPacket& packet) const {
    const std::int64_t stamp = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    if (stamp == AV_NOPTS_VALUE) return micros(next_time_);
    const AVRational unit = demuxer_.format().streams[packet.stream_index]->time_base;
    return av_rescale_q(stamp, unit, microseconds);
  }

  // Only its first packet names the encoder, whose known faults a decoder must then make up for.
  void skip_to_start() {
    const auto show_first_packet = [&] {
      while (!feed()) {
      }
    };
    // A broadcast has no index of key frames, and elsewhere frames may lean on the key frame
    // before.
    const std::int64_t target =
        options_.key_frame ? demuxer_.start_time() + std::llround(*options_.key_frame * second)
                           : *origin_->start - (demuxer_.is_broadcast() ? 20 : 1) * second;
    if (!demuxer_.skip_towards(target, show_first_packet)) return;
    decoder_.flush();
    waiting_.clear();
    ended_ = false;
  }

  [[noreturn]] void reject_emptiness() const {
    if (problems_.cut_off) fail("it is cut off before the end of its first frame");
    if (!problems_.damage.empty()) fail("it is damaged {}", problems_.damage.front());
    if (options_.start > 0) fail("it has no frame from {} s on", options_.start);
    fail("it has no frame that can be decoded");
  }

  bool decode_ahead() {
    Owned<AVFrame> frame = decode();
    if (!frame) return false;
    repeats_fields_ |= frame->repeat_pict > 0 && may_repeat_fields();
    ahead_.push_back({std::move(frame), next_time_});
    return true;
  }

  bool may_repeat_fields() const {
    constexpr std::array codecs{AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_VC1, AV_CODEC_ID_H264,
                                AV_CODEC_ID_HEVC};
    return std::ranges::count(codecs, video_.codecpar->codec_id) > 0;
  }

  // Pulldown repeats its pattern every four frames of film.
  void look_for_repeated_fields() {
    while (may_repeat_fields() &&
           std::ssize(ahead_) < std::min<std::int64_t>(4, options_.frames.value_or(4)) &&
           decode_ahead()) {
    }
  }

  // Such a stream states the rate of its fields, and not that of its frames.
  void find_rate_of_film() {
    const std::size_t pairs = ahead_.size() / 2;
    if (!repeats_fields_ || pairs == 0) return;
    const double seconds = static_cast<double>(ahead_[2 * pairs - 1].end - ahead_[0].frame->pts) *
                           stream_.time_base.value();
    stream_.is_film = std::abs(2.0 * pairs / seconds - 24) < 1;
    if (!stream_.is_film) return;
    const Rational film = stream_.frame_rate.den == 1 ? Rational{24, 1} : Rational{24000, 1001};
    if (video_.nb_frames == 0)
      stream_.frames = std::llround(stream_.frames * film.value() / stream_.frame_rate.value());
    stream_.frame_rate = film;
  }

  void apply_container_crop() {
    Layout& layout = stream_.layout;
    uncropped_ = {layout.width, layout.height};
    crop_ = container_crop(*origin_, uncropped_, layout.tags.pixel_aspect);
    layout.width = crop_.inside(uncropped_).width;
    layout.height = crop_.inside(uncropped_).height;
  }

  void describe() {
    const AVFrame& first = *ahead_.front().frame;
    const AVCodecParameters& parameters = *video_.codecpar;
    origin_->first = without_samples(first);
    origin_->pixels = decoder_.software_pixels(first);
    origin_->is_lossless |=
        is_always_lossless(parameters.codec_id) ||
        lists_lossless_settings({parameters.extradata, std::size_t(parameters.extradata_size)});
    stream_ = describe_stream(*origin_);
    stream_.file_start = static_cast<double>(demuxer_.start_time()) / second;
    find_rate_of_film();
    apply_container_crop();
    if (origin_->start) {
      origin_->start = micros(first.pts);
      stream_.start_time = first.pts;
      stream_.frames -=
          std::min(stream_.frames, video::frames_before(options_.start, stream_.frame_rate));
    } else if (demuxer_.is_broadcast()) {
      stream_.start_time = av_rescale_q(demuxer_.start_time(), microseconds, video_.time_base);
    }
    if (const std::int64_t most = options_.most_frames(stream_.frame_rate);
        options_.has_limit() && (stream_.frames == 0 || most < stream_.frames)) {
      stream_.frames = most;
      const double seconds = static_cast<double>(stream_.frames) / stream_.frame_rate.value();
      origin_->end = micros(first.pts) + std::llround(std::min(seconds, 1e9) * second);
    }
    origin_->stream = stream_;
    stream_.origin = origin_;
    notes_ = losses_ = notes_on(*origin_);
  }

  // The next frame from the start on, with `pts` set and `next_time_` at its end.
  Owned<AVFrame> decode() {
    while (!origin_->bytes->stopped()) {
      Owned<AVFrame> frame = decoder_.receive();
      // Until the first key frame, a decoder that joins in mid-stream complains of what it missed.
      const bool joining = !decoded_any_ && (demuxer_.is_broadcast() || origin_->start);
      if (const auto complaint = decoder_.take_complaint(); complaint && !joining) {
        problems_.add_damage(fmt::format("{}: {}", demuxer_.place(), *complaint));
      }
      if (frame) {
        stamp(*frame);
        if (started_ || !origin_->start || micros(frame->pts) >= *origin_->start) return frame;
      } else if (ended_) {
        break;
      } else {
        feed();
      }
    }
    return nullptr;
  }

  void stamp(AVFrame& frame) {
    const AVRational rate =
        av_guess_frame_rate(&demuxer_.format(), demuxer_.format().streams[video_.index], &frame);
    const std::int64_t usual =
        av_rescale_q(1, rate.num > 0 ? av_inv_q(rate) : AVRational{1, 25}, video_.time_base);
    const std::int64_t known = frame.best_effort_timestamp;
    frame.pts = known != AV_NOPTS_VALUE ? known : next_time_;
    const std::int64_t duration = duration_of(frame) > 0 ? duration_of(frame) : usual;
    next_time_ = frame.pts + std::max<std::int64_t>(duration, 1);
    decoded_any_ = true;
  }

  // Returns whether the packet was the decoder's.
  bool feed() {
    Owned<AVPacket> packet = demuxer_.read(problems_);
    ended_ = !packet;
    const bool is_video = ended_ || packet->stream_index == video_.index;
    if (is_video && packet && !decoded_any_)
      origin_->is_lossless |= lists_lossless_settings({packet->data, std::size_t(packet->size)});
    const bool is_wanted =
        ended_ || !is_video || !options_.is_wanted || options_.is_wanted(packet->pts);
    is_video ? decoder_.send(packet.get(), is_wanted) : hold(std::move(packet));
    return is_video;
  }

  // Other streams' packets wait for a writer, and with a limit until the video has passed them.
  void hold(Owned<AVPacket> packet) {
    constexpr std::size_t most_waiting = 4096;
    if (!trim_to_start(*packet)) return;
    waiting_.push_back(std::move(packet));
    if (started_ && (!options_.has_limit() || waiting_.size() > most_waiting))
      copy_waiting(INT64_MAX);
  }

  // Returns whether anything is left. A subtitle that is showing at the start stays.
  bool trim_to_start(AVPacket& packet) const {
    if (!origin_->start || micros(packet) >= *origin_->start) return true;
    const AVStream& stream = *demuxer_.format().streams[packet.stream_index];
    if (stream.codecpar->codec_type != AVMEDIA_TYPE_SUBTITLE || packet.pts == AV_NOPTS_VALUE) {
      return false;
    }
    const std::int64_t start = av_rescale_q(*origin_->start, microseconds, stream.time_base);
    packet.duration -= start - packet.pts;
    packet.pts = packet.dts = start;
    return packet.duration > 0;
  }

  void copy_waiting(std::int64_t before) {
    for (std::size_t left = waiting_.size(); left > 0; --left) {
      Owned<AVPacket> packet = std::move(waiting_.front());
      waiting_.pop_front();
      if (micros(*packet) >= before) {
        waiting_.push_back(std::move(packet));
      } else if (origin_->copy_packet && trim_to_start(*packet)) {
        origin_->copy_packet(*packet);
      }
    }
  }

  // Audio can lie a few seconds further on in the file than the video that it goes with.
  void copy_until_end_of_video() {
    constexpr std::int64_t furthest = 5 * second;
    const std::int64_t end = micros(end_of_given_);
    video::Problems beyond_the_end;
    while (origin_->copy_packet && !stream_.companions.empty() && !ended_) {
      Owned<AVPacket> packet = demuxer_.read(beyond_the_end);
      ended_ =
          !packet || (packet->stream_index == video_.index && micros(*packet) > end + furthest);
      if (ended_ || packet->stream_index == video_.index || micros(*packet) >= end) continue;
      waiting_.push_back(std::move(packet));
    }
    copy_waiting(end);
  }

  video::Frame present(Owned<AVFrame> decoded) {
    const AVPixelFormat pixels = stored_pixels(*decoded);
    const Tags own = tags_of(*decoded, decoder_.software_pixels(*decoded));
    // Samples that gaso has no format for are converted on the host.
    if (!format_of(pixels) && decoded->hw_frames_ctx != nullptr) decoded = downloaded(*decoded);
    std::shared_ptr<const AVFrame> native = without_samples(*decoded);
    Layout layout{native->width, native->height, nearest_format(pixels), 1, stream_.layout.tags};
    layout.tags.alpha = own.alpha;
    layout.tags.matrix = own.matrix;
    layout.tags.range = own.range;

    std::shared_ptr<const AVFrame> samples = std::move(decoded);
    if (!format_of(pixels)) {
      Owned<AVFrame> converted =
          allocate_frame(nearest_pixels(layout.format), layout.width, layout.height);
      set_tags(*converted, layout.tags, nullptr);
      converter_.convert(*samples, *converted);
      // A writer that takes this format can then have the very samples that were decoded.
      native = std::exchange(samples, std::move(converted));
    }
    const Device device =
        samples->hw_frames_ctx != nullptr ? Device::cuda(options_.gpu->device) : Device::cpu();
    // FFmpeg leaves the left and top of a GPU's frames to be cropped.
    Margins margins = Size{layout.width, layout.height} == uncropped_ ? crop_ : Margins{};
    margins.left += static_cast<int>(samples->crop_left);
    margins.top += static_cast<int>(samples->crop_top);
    layout.width = samples->width;
    layout.height = samples->height;
    return {cropped(view_of(*samples, layout, device), margins),
            samples,
            native->pts,
            end_of_given_ - native->pts,
            native,
            repeats_fields_ && own.field_order == FieldOrder::progressive};
  }

  video::ReadOptions options_;
  std::shared_ptr<video::Origin> origin_;
  Demuxer& demuxer_;
  const AVStream& video_;
  Decoder decoder_;
  Converter converter_;
  std::deque<TimedFrame> ahead_;
  Size uncropped_;
  Margins crop_;
  std::deque<Owned<AVPacket>> waiting_;
  std::int64_t end_ = INT64_MAX;  // In microseconds.
  std::int64_t next_time_ = 0;
  std::int64_t end_of_given_ = 0;
  std::int64_t given_ = 0;
  bool repeats_fields_ = false;
  bool on_gpu_ = false;
  bool decoded_any_ = false;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<video::Reader> open_reader(std::shared_ptr<video::ByteSource> bytes,
                                           const video::ReadOptions& options) {
  return std::make_unique<FfmpegReader>(std::move(bytes), options);
}

bool is_video(video::ByteSource& bytes) {
  try {
    Demuxer demuxer(bytes);
    if (demuxer.is_broadcast()) demuxer.study();
    video::Problems ignored;
    int frames = 0;
    while (const Owned<AVPacket> packet = demuxer.read(ignored)) {
      // Some formats find their streams only as they go.
      const AVStream& stream = *demuxer.format().streams[packet->stream_index];
      if (stream.codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
      if (&stream == &demuxer.main_video() && ++frames > 1) return true;
    }
    return false;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace gaso::ffmpeg

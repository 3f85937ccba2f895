#include <algorithm>
#include <mutex>

#include <cmath>
#include <cstring>
#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/privacy.hpp"
#include "colours.hpp"
#include "encoder.hpp"
#include "entries.hpp"
#include "image/layout.hpp"
#include "output.hpp"

namespace gaso::ffmpeg {
namespace {

using Path = std::filesystem::path;

bool holds_chapters(std::string_view muxer) {
  return is_quicktime(muxer) || muxer == "matroska" || muxer == "webm" || muxer == "nut" ||
         muxer == "asf" || muxer == "ogg";
}

// libwebp's encoder makes the whole file one packet, and guesses how long its last frame shows.
void end_webp_at(AVPacket& packet, std::int64_t milliseconds) {
  check(av_packet_make_writable(&packet));
  std::uint8_t* last = nullptr;
  const auto duration_at = [](const std::uint8_t* place) {
    return place[0] | place[1] << 8 | place[2] << 16;
  };
  for (std::int64_t at = 12; at + 24 <= packet.size;) {
    const auto size = stored_at<std::uint32_t>(packet.data + at + 4);
    if (std::memcmp(packet.data + at, "ANMF", 4) == 0) {
      if (last != nullptr) milliseconds -= duration_at(last);
      last = packet.data + at + 20;
    }
    at += std::int64_t{8} + size + size % 2;
  }
  milliseconds = std::clamp<std::int64_t>(milliseconds, 1, 0xFFFFFF);
  if (last != nullptr) std::memcpy(last, &milliseconds, 3);
}

// The stream's own wherever the codec and container allow it, so that no time is rounded twice.
AVRational time_base_for(const video::Container& container, const AVCodec& codec,
                         const video::Stream& stream) {
  if (has_constant_rate(container, codec)) {
    AVRational frame{};
    av_reduce(&frame.num, &frame.den, stream.frame_rate.den, stream.frame_rate.num, UINT16_MAX);
    return frame;
  }
  if (codec.id == AV_CODEC_ID_MPEG4 && stream.time_base.den > UINT16_MAX) return {1, 60000};
  return to_av(stream.time_base);
}

// That of the origin which is still true.
std::vector<SideData> side_data_for(const video::Stream& stream) {
  if (!stream.origin) return {};
  const video::Stream& read = stream.origin->stream;
  std::vector<SideData> list = side_data_of(*stream.origin->video, *stream.origin->first);
  std::erase_if(list, [&](const SideData& data) {
    if (data.type == AV_PKT_DATA_DISPLAYMATRIX) {
      return stream.rotation != read.rotation || stream.mirrored != read.mirrored;
    }
    if (describes_light(data.type)) {
      const Tags &now = stream.layout.tags, &then = read.layout.tags;
      return now.transfer != then.transfer || now.primaries != then.primaries ||
             now.profile != then.profile;
    }
    return data.type != AV_PKT_DATA_SPHERICAL && data.type != AV_PKT_DATA_STEREO3D;
  });
  return list;
}

EncoderSettings settings_for(const video::Container& container, const video::Stream& stream,
                             const video::WriteOptions& options) {
  EncoderSettings settings;
  settings.choice = choose_encoder(container, stream, options);
  settings.layout = stream.layout;
  settings.source = stream.origin ? stream.origin->first.get() : nullptr;
  settings.time_base = time_base_for(container, *settings.choice.codec, stream);
  settings.frame_rate = to_av(stream.frame_rate);
  settings.pixel_aspect = to_av(stream.layout.tags.pixel_aspect);
  settings.global_header = (find_muxer(container.muxer).flags & AVFMT_GLOBALHEADER) != 0;
  settings.light = side_data_for(stream);
  settings.gpu = options.gpu;
  return settings;
}

class FfmpegWriter final : public video::Writer {
 public:
  FfmpegWriter(Path path, const video::Container& container, video::Stream stream,
               const video::WriteOptions& options)
      : path_(std::move(path)), stream_(std::move(stream)) {
    // Between broadcasts, the clock goes on.
    if (stream_.origin && !stream_.origin->start && stream_.origin->demuxer.is_broadcast() &&
        std::string_view(container.muxer) == "mpegts") {
      stream_.start_time = 0;
    }
    const EncoderSettings settings = settings_for(container, stream_, options);
    open_encoder(settings);
    contents_ = {&container, &stream_, &encoder_->context()};
    contents_.side_data = side_data_for(stream_);
    contents_.zero = av_rescale_q(stream_.start_time, to_av(stream_.time_base), microseconds) +
                     std::llround(stream_.shift * AV_TIME_BASE);
    contents_.muxer_options = settings.choice.muxer_options;
    contents_.policy = options.policy;
    choose_contents(options);
    note_losses();
    if (options.in_place && !chooses_coding(options)) note_lost_coding(settings.choice);

    // An MP4 is unplayable until its end, so a second one in fragments stands by meanwhile.
    const bool index_comes_last = is_quicktime(container.muxer);
    const bool stands_by = index_comes_last && !is_stream(path_);
    output_.emplace(path_, OutputOptions{.replace = options.replace, .partial = !index_comes_last},
                    contents_, index_comes_last && !stands_by);
    if (stands_by) {
      standby_.emplace(path_, OutputOptions{.replace = options.replace, .partial = true}, contents_,
                       true);
    }
    if (output_->withholds_private_tags() && !container.is_frames_only())
      note_once(std::string(privacy_note));
    if (stream_.origin && !container.is_frames_only()) {
      known_streams_ = static_cast<int>(stream_.origin->demuxer.format().nb_streams);
      stream_.origin->copy_packet = [this](AVPacket& packet) { copy_packet(packet); };
    }
  }

  ~FfmpegWriter() override {
    if (stream_.origin) stream_.origin->copy_packet = nullptr;
  }

  bool takes_gpu_frames() const override { return encoder_->takes_gpu_frames(); }

  void write(const video::Frame& frame) override {
    const Layout& layout = frame.view.layout;
    if (!same_shape(layout, stream_.layout) ||
        (frame.view.device != Device::cpu()) != takes_gpu_frames()) {
      fail<UsageError>("a frame is {} on {}, but the video is {} on {}", describe(layout),
                       frame.view.device.name(), describe(stream_.layout),
                       takes_gpu_frames() ? "a GPU" : "the host");
    }
    const auto rescaled = [&](std::int64_t time) {
      return av_rescale_q(time, to_av(stream_.time_base), encoder_->context().time_base);
    };
    std::int64_t time = rescaled(frame.time - stream_.start_time);
    if (last_time_ && time <= *last_time_) {
      time = *last_time_ + 1;
      note_once("some frames had no later time than the frame before, and were moved after it");
    }
    if (!last_time_) first_time_ = time;
    last_time_ = time;
    end_time_ = time + rescaled(frame.duration);
    encoder_->encode(frame.view, static_cast<const AVFrame*>(frame.native.get()), !stream_.filtered,
                     time, std::max<std::int64_t>(rescaled(frame.duration), 1),
                     [this](AVPacket& packet) { write_packet(packet); });
  }

  void finish() override {
    drain();
    output_->finish();
    output_->file().commit();
    standby_.reset();
  }

  Path keep_partial() override {
    // The failure that led here may strike again, and is then no news.
    const auto succeeds = [](const auto& work) {
      try {
        work();
        return true;
      } catch (const Error&) {
        return false;
      }
    };
    succeeds([&] { drain(); });
    if (packets_ == 0) return {};
    const bool whole = succeeds([&] { output_->finish(); });
    if (standby_ && !whole) {
      // Its space may be what the other needs to end.
      output_.reset();
      succeeds([&] { standby_->finish(); });
      return standby_->file().keep_partial();
    }
    standby_.reset();
    return output_->file().keep_partial();
  }

 private:
  void open_encoder(EncoderSettings settings) {
    try {
      encoder_.emplace(settings);
    } catch (const UsageError&) {
      if (!settings.choice.wants_gpu_frames || !std::exchange(settings.gpu, std::nullopt)) throw;
      // Another card may have the encoder that this one lacks.
      encoder_.emplace(settings);
    }
  }

  void drain() {
    encoder_->drain([this](AVPacket& packet) { write_packet(packet); });
    for (const Companion& companion : contents_.companions) {
      if (companion.sound) companion.sound->finish(writer_of(companion));
    }
  }

  SoundConverter::Take writer_of(const Companion& companion) {
    return [this, index = companion.source->index](const AVPacket& packet) {
      write_to_both([&](Output& output) { output.write_companion(packet, index); });
    };
  }

  void choose_contents(const video::WriteOptions& options) {
    const video::Container& container = *contents_.container;
    if (!stream_.origin) return;
    if (container.is_frames_only()) {
      const auto note = companions_note(stream_, options, std::string(container.extension));
      if (note) lose(*note);
      return;
    }
    Companions companions = choose_companions(*stream_.origin, container, options);
    contents_.companions = std::move(companions.chosen);
    for (const std::string& note : companions.notes) note_once(note);
    for (const std::string& loss : companions.losses) lose(loss);
    if (stream_.origin->demuxer.format().nb_chapters == 0 ||
        std::ranges::count(options.drop, "chapters") > 0) {
      return;
    }
    contents_.chapters = holds_chapters(container.muxer);
    if (!contents_.chapters) {
      lose(fmt::format("{} has no chapters, so they are left out", container.extension));
    }
  }

  // Those that the frames' own format does not show.
  void note_losses() {
    const AVPixelFormat pixels = encoder_->pixels();
    const bool as_decoded = stream_.origin && !stream_.filtered && stream_.origin->pixels == pixels;
    if (as_decoded || format_of(pixels)) return;
    const AVPixelFormat given = nearest_pixels(stream_.layout.format);
    if (pixels == AV_PIX_FMT_PAL8) {
      notes_.emplace_back("a frame holds 256 colours, so any that has more is dithered");
    } else if (av_get_pix_fmt_loss(pixels, given, 0) != 0) {
      lose(fmt::format("the video is encoded as {}, which does not hold all of {}",
                       av_get_pix_fmt_name(pixels), stream_.layout.format.name()));
    }
  }

  // A master for editing must not become a copy for watching.
  void note_lost_coding(const EncoderChoice& choice) {
    if (!stream_.origin || is_lossless(choice)) return;
    const AVCodecID id = stream_.origin->video->codecpar->codec_id;
    if (id == choice.codec->id ||
        (avcodec_descriptor_get(id)->props & AV_CODEC_PROP_INTRA_ONLY) == 0)
      return;
    losses_.push_back(fmt::format("its {} would become {}, unless --codec names another",
                                  avcodec_get_name(id), avcodec_get_name(choice.codec->id)));
  }

  void note_once(const std::string& note, bool is_loss = false) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(notes_, note) == 0) is_loss ? lose(note) : notes_.push_back(note);
  }

  template <class Write>
  void write_to_both(Write write) {
    const std::lock_guard lock(mutex_);
    try {
      if (standby_) write(*standby_);
      write(*output_);
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with("cannot write")) throw;
      fail("cannot write '{}': {}", path_.string(), error.what());
    }
  }

  void write_packet(AVPacket& packet) {
    if (const AVCodecContext& codec = encoder_->context(); codec.codec_id == AV_CODEC_ID_WEBP) {
      end_webp_at(packet, av_rescale_q(end_time_ - first_time_, codec.time_base, {1, 1000}));
    }
    write_to_both([&](Output& output) { output.write_video(packet); });
    ++packets_;
  }

  void copy_packet(AVPacket& packet) {
    const int index = packet.stream_index;
    if (index >= known_streams_) {
      return note_once(fmt::format("stream {} starts too late to be known, and is left out", index),
                       true);
    }
    const auto companion = std::ranges::find(
        contents_.companions, index, [](const Companion& each) { return each.source->index; });
    if (companion == contents_.companions.end() || is_cover(*companion->source)) return;
    const std::int64_t zero =
        av_rescale_q(contents_.zero, microseconds, companion->source->time_base);
    for (std::int64_t* stamp : {&packet.pts, &packet.dts}) {
      if (*stamp != AV_NOPTS_VALUE) *stamp -= zero;
    }
    if (companion->sound) {
      companion->sound->convert(packet, writer_of(*companion));
      if (!companion->sound->met_damage()) return;
      return note_once(
          fmt::format("some sound of stream {} is damaged, and becomes silence", index), true);
    }
    Owned<AVPacket> converted;
    try {
      if (companion->converter) converted = companion->converter->convert(packet);
      if (companion->converter && !converted) return;
    } catch (const Error& error) {
      return note_once(fmt::format("some subtitles of stream {} could not be converted ({})", index,
                                   error.what()),
                       true);
    }
    writer_of (*companion)(converted ? *converted : packet);
  }

  Path path_;
  video::Stream stream_;
  std::optional<Encoder> encoder_;
  Contents contents_;
  std::mutex mutex_;  // Companions come on the reader's thread.
  std::optional<Output> output_;
  std::optional<Output> standby_;
  std::optional<std::int64_t> last_time_;
  std::int64_t first_time_ = 0;
  std::int64_t end_time_ = 0;
  std::int64_t packets_ = 0;
  int known_streams_ = 0;
};

}  // namespace

std::unique_ptr<video::Writer> open_writer(const Path& path, const video::Container& container,
                                           const video::Stream& stream,
                                           const video::WriteOptions& options) {
  return std::make_unique<FfmpegWriter>(path, container, stream, options);
}

}  // namespace gaso::ffmpeg

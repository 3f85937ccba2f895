#include "sound.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "muxer.hpp"

namespace gaso::ffmpeg {
namespace {

std::string name_of_layout(const AVChannelLayout& layout) {
  std::array<char, 256> name{};
  av_channel_layout_describe(&layout, name.data(), name.size());
  return name.data();
}

// Encoders know the surround pair by one of its two names, and files often give no layout at all.
void name_channels_as_usual(AVChannelLayout& layout) {
  constexpr std::uint64_t sides = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
  constexpr std::uint64_t backs = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
  if (layout.order == AV_CHANNEL_ORDER_UNSPEC || layout.nb_channels <= 2) {
    const int count = layout.nb_channels;
    av_channel_layout_uninit(&layout);
    av_channel_layout_default(&layout, count);
  }
  if (layout.order == AV_CHANNEL_ORDER_NATIVE && layout.nb_channels <= 6 &&
      (layout.u.mask & (sides | backs)) == sides) {
    layout.u.mask ^= sides | backs;
  }
}

// The lowest that loses nothing, or else the highest.
int rate_for(const AVCodec& codec, const video::Container& container, int wanted) {
  if (container.extension == ".mxf") return 48000;
  std::vector<int> rates = sample_rates_of(codec);
  std::ranges::sort(rates);
  if (rates.empty()) return codec.id == AV_CODEC_ID_WMAV2 ? std::min(wanted, 48000) : wanted;
  return *std::lower_bound(rates.begin(), rates.end() - 1, wanted);
}

AVSampleFormat format_for(const AVCodec& codec, AVSampleFormat wanted) {
  const int bytes = av_get_bytes_per_sample(wanted);
  return std::ranges::min(sample_formats_of(codec), {}, [&](AVSampleFormat format) {
    const int more = av_get_bytes_per_sample(format) - bytes;
    return more >= 0 ? more : 8 - more;
  });
}

}  // namespace

bool players_take(const video::Container& container, AVCodecID codec) {
  const std::string_view muxer = container.muxer;
  // These two take any codec, and most of them then cannot be played.
  if (muxer == "avi" || muxer == "asf") {
    constexpr std::array known{AV_CODEC_ID_MP3,    AV_CODEC_ID_MP2,  AV_CODEC_ID_AC3,
                               AV_CODEC_ID_AAC,    AV_CODEC_ID_DTS,  AV_CODEC_ID_WMAV2,
                               AV_CODEC_ID_WMAPRO, AV_CODEC_ID_WMAV1};
    return std::ranges::count(known, codec) > 0 || av_get_bits_per_sample(codec) > 0;
  }
  if (!is_quicktime(muxer)) return true;
  const bool is_for_editors = av_get_exact_bits_per_sample(codec) > 0 || codec == AV_CODEC_ID_AC3;
  return codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_MP3 || codec == AV_CODEC_ID_ALAC ||
         (container.extension == ".mov" && is_for_editors);
}

const AVCodec& find_sound_encoder(const video::Container& container, const std::string& name) {
  constexpr auto usual = std::to_array<std::pair<std::string_view, const char*>>({
      {"webm", "opus"},
      {"ogg", "vorbis"},
      {"matroska", "flac"},
      {"nut", "flac"},
      {"avi", "ac3"},
      {"vob", "ac3"},
      {"mxf", "pcm_s24le"},
      {"asf", "wmav2"},
  });
  std::string wanted = name.empty() ? "aac" : name;
  for (const auto& [muxer, codec] : usual) {
    if (name.empty() && muxer == container.muxer) wanted = codec;
  }
  // FFmpeg's own encoders of Opus and Vorbis have their codecs' names, and are experiments.
  const AVCodecDescriptor* family = avcodec_descriptor_get_by_name(wanted.c_str());
  const AVCodec* codec = family != nullptr ? avcodec_find_encoder(family->id)
                                           : avcodec_find_encoder_by_name(wanted.c_str());
  if (codec != nullptr && codec->type == AVMEDIA_TYPE_AUDIO) return *codec;
  fail<UsageError>(
      "this FFmpeg has no audio encoder '{}'; --audio usually takes copy, aac, opus, flac, mp3 or "
      "ac3",
      wanted);
}

SoundConverter::SoundConverter(const AVStream& stream, const AVCodec& encoder,
                               const video::Container& container, const Options& options) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  decoder_ = owned(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(decoder_.get(), stream.codecpar));
  decoder_->opaque = &log_;
  decoder_->pkt_timebase = stream.time_base;
  // A player compresses the loudness for its room, and a copy must not.
  av_opt_set(decoder_.get(), "drc_scale", "0", AV_OPT_SEARCH_CHILDREN);
  if (avcodec_open2(decoder_.get(), codec, nullptr) < 0 || decoder_->sample_rate <= 0 ||
      decoder_->ch_layout.nb_channels <= 0) {
    fail<UsageError>("its {} cannot be decoded", avcodec_get_name(decoder_->codec_id));
  }
  open_encoder(encoder, container, options);
  queue_.reset(
      allocated(av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1)));
  // A player takes Opus's delay off every time in Matroska, which older muxers forget to add.
  if (LIBAVFORMAT_VERSION_MAJOR < 60 && encoder.id == AV_CODEC_ID_OPUS &&
      (container.extension == ".webm" || container.extension == ".mkv")) {
    muxer_shift_ = encoder_->initial_padding;
  }
}

void SoundConverter::open_encoder(const AVCodec& codec, const video::Container& container,
                                  const Options& options) {
  encoder_ = owned(avcodec_alloc_context3(&codec));
  AVCodecContext& to = *encoder_;
  to.opaque = &log_;
  check(av_channel_layout_copy(&to.ch_layout, &decoder_->ch_layout));
  name_channels_as_usual(to.ch_layout);
  const int channels = to.ch_layout.nb_channels;
  to.sample_rate = rate_for(codec, container, decoder_->sample_rate);
  to.sample_fmt = format_for(codec, decoder_->sample_fmt);
  // FFmpeg's own choices are for small files. AC-3's is good, and Vorbis goes by its quality.
  if (codec.id != AV_CODEC_ID_AC3 && codec.id != AV_CODEC_ID_VORBIS) {
    const std::int64_t for_each = codec.id == AV_CODEC_ID_OPUS || channels > 2 ? 64000 : 96000;
    to.bit_rate = channels * std::min<std::int64_t>(for_each, 4L * to.sample_rate);
  }
  if ((find_muxer(container.muxer).flags & AVFMT_GLOBALHEADER) != 0)
    to.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  for (const auto& [name, value] : options) {
    if (!name.ends_with(":a")) continue;
    const std::string key = name.substr(0, name.size() - 2);
    if (av_opt_set(&to, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN) >= 0) continue;
    fail<UsageError>("{0} does not take {1}={2}; 'ffmpeg -h encoder={0}' lists its options",
                     codec.name, name, value);
  }
  // Opus has a layout for each number of channels up to 8, and otherwise codes them without one.
  constexpr std::array<std::string_view, 8> opus_layouts{"mono", "stereo", "3.0", "quad",
                                                         "5.0",  "5.1",    "6.1", "7.1"};
  if (codec.id == AV_CODEC_ID_OPUS &&
      std::ranges::count(opus_layouts, name_of_layout(to.ch_layout)) == 0) {
    av_opt_set(&to, "mapping_family", "255", AV_OPT_SEARCH_CHILDREN);
  }
  to.time_base = {1, to.sample_rate};
  const std::string layout = name_of_layout(to.ch_layout);  // A failure clears it.
  if (const int result = avcodec_open2(&to, &codec, nullptr); result < 0) {
    fail<UsageError>("{} cannot encode {} at {} Hz ({})", codec.name, layout, to.sample_rate,
                     log_.cause(result));
  }
}

Owned<AVFrame> SoundConverter::silence(int samples) const {
  Owned<AVFrame> frame = owned(av_frame_alloc());
  frame->format = encoder_->sample_fmt;
  frame->sample_rate = encoder_->sample_rate;
  frame->nb_samples = samples;
  check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout));
  check(av_frame_get_buffer(frame.get(), 0));
  av_samples_set_silence(frame->extended_data, 0, samples, frame->ch_layout.nb_channels,
                         encoder_->sample_fmt);
  return frame;
}

void SoundConverter::convert(const AVPacket& packet, const Take& take) {
  if (!finished_ && packet.size > 0) decode(&packet, take);
}

void SoundConverter::finish(const Take& take) {
  if (std::exchange(finished_, true)) return;
  decode(nullptr, take);
  resample(nullptr);
  encode_queue(1, take);
  send(nullptr, take);
}

void SoundConverter::decode(const AVPacket* packet, const Take& take) {
  const Owned<AVFrame> frame = owned(av_frame_alloc());
  int result = avcodec_send_packet(decoder_.get(), packet);
  while (result >= 0 && (result = avcodec_receive_frame(decoder_.get(), frame.get())) >= 0) {
    name_channels_as_usual(frame->ch_layout);
    keep_time(*frame, take);
    resample(frame.get());
    encode_queue(encoder_->frame_size, take);
  }
  // A recording may start in the middle of a packet.
  met_damage_ |= time_ && result != AVERROR(EAGAIN) && result != AVERROR_EOF;
  log_.take();
}

// Players count samples and ignore their times, so a gap is filled and an overlap is cut.
void SoundConverter::keep_time(const AVFrame& frame, const Take& take) {
  const int rate = encoder_->sample_rate;
  const std::int64_t stamp = frame.best_effort_timestamp;
  if (stamp == AV_NOPTS_VALUE) {
    time_ = time_.value_or(0);
    return;
  }
  const std::int64_t time = av_rescale_q(stamp, decoder_->pkt_timebase, encoder_->time_base);
  if (!time_) {
    time_ = std::max<std::int64_t>(time, 0);
    surplus_ = *time_ - time;
    return;
  }
  const std::int64_t held = resampler_ ? swr_get_delay(resampler_.get(), rate) : 0;
  std::int64_t gap = time - (*time_ + av_audio_fifo_size(queue_.get()) + held - surplus_);
  // Times that only waver are left alone.
  constexpr int most_frames_astray = 8;
  const int side = std::abs(gap) <= rate / 200 ? 0 : (gap > 0 ? 1 : -1);
  frames_astray_ = side * frames_astray_ > 0 ? frames_astray_ + side : side;
  if (std::abs(frames_astray_) < most_frames_astray && std::abs(gap) < rate / 50) return;
  frames_astray_ = 0;
  if (gap < 0) surplus_ -= gap;
  // Such a pause is more likely a wrong time, and filling it could take hours.
  if (gap > 600L * rate) *time_ += std::exchange(gap, 0);
  for (; gap > 0; gap -= rate) {
    const Owned<AVFrame> filling = silence(static_cast<int>(std::min<std::int64_t>(gap, rate)));
    check(av_audio_fifo_write(queue_.get(), reinterpret_cast<void**>(filling->extended_data),
                              filling->nb_samples));
    encode_queue(encoder_->frame_size, take);
  }
}

// Null gives what the resampler still holds.
void SoundConverter::resample(const AVFrame* frame) {
  if (frame != nullptr) {
    // A broadcast changes between stereo and surround as it goes.
    const std::string form = fmt::format("{} {} {}", frame->sample_rate,
                                         name_of_layout(frame->ch_layout), frame->format);
    if (std::exchange(resampled_form_, form) != form) {
      resample(nullptr);
      resampler_.reset(allocated(swr_alloc()));
    }
  }
  if (!resampler_) return;
  const Owned<AVFrame> made = owned(av_frame_alloc());
  made->format = encoder_->sample_fmt;
  made->sample_rate = encoder_->sample_rate;
  check(av_channel_layout_copy(&made->ch_layout, &encoder_->ch_layout));
  check(swr_convert_frame(resampler_.get(), made.get(), frame));
  const int skipped = static_cast<int>(std::min<std::int64_t>(surplus_, made->nb_samples));
  surplus_ -= skipped;
  if (skipped == made->nb_samples) return;
  av_samples_copy(made->extended_data, made->extended_data, 0, skipped, made->nb_samples - skipped,
                  made->ch_layout.nb_channels, encoder_->sample_fmt);
  check(av_audio_fifo_write(queue_.get(), reinterpret_cast<void**>(made->extended_data),
                            made->nb_samples - skipped));
}

void SoundConverter::encode_queue(int least, const Take& take) {
  const int most = encoder_->frame_size > 0 ? encoder_->frame_size : 4096;
  while (av_audio_fifo_size(queue_.get()) >= std::max(least, 1)) {
    const Owned<AVFrame> frame = silence(std::min(most, av_audio_fifo_size(queue_.get())));
    check(av_audio_fifo_read(queue_.get(), reinterpret_cast<void**>(frame->extended_data),
                             frame->nb_samples));
    frame->pts = *time_ + muxer_shift_;
    *time_ += frame->nb_samples;
    send(frame.get(), take);
  }
}

void SoundConverter::send(const AVFrame* frame, const Take& take) {
  const Owned<AVPacket> packet = owned(av_packet_alloc());
  int result = avcodec_send_frame(encoder_.get(), frame);
  while (result >= 0 && (result = avcodec_receive_packet(encoder_.get(), packet.get())) >= 0) {
    take(*packet);
  }
  if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) {
    fail("{} failed: {}", encoder_->codec->name, log_.cause(result));
  }
}

}  // namespace gaso::ffmpeg

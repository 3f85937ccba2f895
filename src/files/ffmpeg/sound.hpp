// Sound that has to change its codec on the way to another container.
#pragma once

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

#include <functional>

#include "encoder_choice.hpp"
#include "log.hpp"
#include "video/containers.hpp"

namespace gaso::ffmpeg {

// Whether the container's usual players take this codec, given that its muxer does.
bool players_take(const video::Container& container, AVCodecID codec);
// By its own name or its codec's; or with no name, the usual one for the container.
const AVCodec& find_sound_encoder(const video::Container& container, const std::string& name);

// Keeps the channels, the sample rate if the encoder has it, and the time of every sample.
class SoundConverter {
 public:
  using Take = std::function<void(AVPacket&)>;

  // Throws UsageError for what the encoder refuses. Of the options, it takes those that end in
  // ":a".
  SoundConverter(const AVStream& stream, const AVCodec& encoder, const video::Container& container,
                 const Options& options);

  const AVCodecContext& target() const { return *encoder_; }
  // Packets come in the stream's time base, and leave in the target's. Sound before 0 is left out.
  void convert(const AVPacket& packet, const Take& take);
  void finish(const Take& take);
  // Whether silence stands in for a packet that could not be decoded.
  bool met_damage() const { return met_damage_; }

 private:
  struct FreeSound {
    void operator()(SwrContext* resampler) const { swr_free(&resampler); }
    void operator()(AVAudioFifo* queue) const { av_audio_fifo_free(queue); }
  };

  void open_encoder(const AVCodec& codec, const video::Container& container,
                    const Options& options);
  Owned<AVFrame> silence(int samples) const;
  void decode(const AVPacket* packet, const Take& take);
  void keep_time(const AVFrame& frame, const Take& take);
  void resample(const AVFrame* frame);
  void encode_queue(int least, const Take& take);
  void send(const AVFrame* frame, const Take& take);

  Log log_;
  Owned<AVCodecContext> decoder_;
  Owned<AVCodecContext> encoder_;
  std::unique_ptr<SwrContext, FreeSound> resampler_;
  std::unique_ptr<AVAudioFifo, FreeSound> queue_;
  std::string resampled_form_;        // The rate, layout and format that the resampler takes.
  std::optional<std::int64_t> time_;  // Of the queue's first sample.
  std::int64_t surplus_ = 0;          // Samples that are still to be left out.
  int frames_astray_ = 0;
  int muxer_shift_ = 0;
  bool met_damage_ = false;
  bool finished_ = false;
};

}  // namespace gaso::ffmpeg

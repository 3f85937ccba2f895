#pragma once

#include <functional>
#include <map>

#include "encoder_choice.hpp"
#include "gif.hpp"
#include "log.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {

struct EncoderSettings {
  EncoderChoice choice;
  Layout layout;
  const AVFrame* source = nullptr;  // See set_tags.
  AVRational time_base{1, 25};
  AVRational frame_rate{25, 1};
  AVRational pixel_aspect{0, 1};
  bool global_header = false;
  std::vector<SideData> light;
  std::optional<video::GpuQueue> gpu;
};

class Encoder {
 public:
  using Take = std::function<void(AVPacket&)>;

  // Throws UsageError for what the encoder refuses.
  explicit Encoder(const EncoderSettings& settings);

  const AVCodecContext& context() const { return *codec_; }
  bool takes_gpu_frames() const { return gpu_frames_ != nullptr; }
  // What the frames hold, on the host or a GPU.
  AVPixelFormat pixels() const { return static_cast<AVPixelFormat>(model_->format); }
  // `decoded` may be null. With `samples` of the encoder's own format, it is they that are encoded.
  void encode(const ConstView& view, const AVFrame* decoded, bool samples, std::int64_t time,
              std::int64_t duration, const Take& take);
  void drain(const Take& take);

 private:
  void fill_frame(const ConstView& view, const AVFrame* decoded);
  void set_option(const std::string& name, const std::string& value);
  void set_private_parameters(const EncoderSettings& settings);
  void send(const AVFrame* frame, const Take& take);
  void give(AVPacket& packet, const Take& take);

  Log log_;
  Owned<AVCodecContext> codec_;
  Owned<AVFrame> model_;  // The tags of every frame.
  Owned<AVFrame> frame_;
  Owned<AVBufferRef> gpu_frames_;
  Converter converter_;
  std::optional<GifEncoder> gif_;  // In place of the codec, which then only describes the stream.
  std::map<std::int64_t, std::int64_t> durations_;  // By time, of the frames inside the encoder.
};

}  // namespace gaso::ffmpeg

#pragma once

#include "library.hpp"
#include "log.hpp"

namespace gaso::ffmpeg {

class Decoder {
 public:
  Decoder(const AVStream& stream, const std::optional<video::GpuDecoding>& gpu);

  // Null marks the end. Take every frame that is ready before the next call.
  void send(const AVPacket* packet);
  // Null if none is ready.
  Owned<AVFrame> receive();
  // What was wrong with the packets since the last call, if anything.
  std::optional<std::string> take_complaint();
  // What `frame` would be if the CPU had decoded it.
  AVPixelFormat software_pixels(const AVFrame& frame) const;

 private:
  void use_nvdec(const video::GpuDecoding& gpu);

  Log log_;
  Owned<AVCodecContext> codec_;
  std::optional<std::string> complaint_;
};

// What the planes of a frame hold, on the host or a GPU.
AVPixelFormat stored_pixels(const AVFrame& frame);

}  // namespace gaso::ffmpeg

#pragma once

#include "frame_memory.hpp"
#include "library.hpp"
#include "log.hpp"

namespace gaso::ffmpeg {

class Decoder {
 public:
  Decoder(const AVStream& stream, const std::optional<video::GpuQueue>& gpu);

  void decode_into(const video::MemoryPool& pool) { hooks_.memory.use(pool); }
  // Null marks the end. Take every frame that is ready before the next call.
  void send(const AVPacket* packet, bool is_wanted = true);
  // Forgets all frames, but not what it has learnt of the stream.
  void flush() { avcodec_flush_buffers(codec_.get()); }
  // Null if none is ready.
  Owned<AVFrame> receive();
  // What was wrong with the packets since the last call, if anything.
  std::optional<std::string> take_complaint();
  // What `frame` would be if the CPU had decoded it.
  AVPixelFormat software_pixels(const AVFrame& frame) const;

 private:
  // A codec has one pointer for all of its callbacks.
  struct Hooks : Log {
    FrameMemory memory;
  };

  void use_frame_memory();
  void use_nvdec(const video::GpuQueue& gpu);

  Hooks hooks_;
  Owned<AVCodecContext> codec_;
  std::optional<std::string> complaint_;
};

// What the planes of a frame hold, on the host or a GPU.
AVPixelFormat stored_pixels(const AVFrame& frame);

}  // namespace gaso::ffmpeg

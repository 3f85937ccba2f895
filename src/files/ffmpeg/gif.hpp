#pragma once

#include "palette.hpp"

struct GifFileType;

namespace gaso::ffmpeg {

// Codes each frame as the rectangle that has changed, with a palette of its own and the pixels that
// stay transparent. FFmpeg's encoder does that only while the palette is that of the first frame.
class GifEncoder {
 public:
  GifEncoder(int width, int height);

  // How a frame is disposed of depends on the next, so this returns the packet of the one before,
  // if any. Null stands for the end.
  Owned<AVPacket> encode(const AVFrame* frame);

 private:
  struct CloseGif {
    void operator()(GifFileType* file) const;
  };

  Owned<AVPacket> packet_of_waiting(bool is_wiped);

  int width_;
  int height_;
  Canvas canvas_;
  std::optional<Painting> waiting_;
  std::int64_t waiting_time_ = 0;
  std::string bytes_;  // Those since the last packet.
  std::unique_ptr<GifFileType, CloseGif> file_;
};

}  // namespace gaso::ffmpeg

// What a reader shares with a writer.
#pragma once

#include <functional>

#include "demuxer.hpp"

namespace gaso {
namespace ffmpeg {

struct Margins {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  Size inside(Size frame) const {
    return {frame.width - left - right, frame.height - top - bottom};
  }
};

}  // namespace ffmpeg

struct video::Origin {
  explicit Origin(std::shared_ptr<ByteSource> source) : bytes(std::move(source)), demuxer(*bytes) {}

  std::shared_ptr<ByteSource> bytes;
  ffmpeg::Demuxer demuxer;
  const AVStream* video = nullptr;
  ffmpeg::Owned<AVFrame> first;  // Without its samples.
  AVPixelFormat pixels = AV_PIX_FMT_NONE;
  bool is_lossless = false;  // Its codec or its encoder says so.
  Stream stream;             // As it was read, without an origin.
  // In microseconds: the first frame if earlier ones are skipped, and about the end if later are.
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
  // Gets the packets of the other streams, on the reader's thread.
  std::function<void(AVPacket&)> copy_packet;
};

namespace ffmpeg {

// "audio", "subtitles", "attachments", "data" or "video". Empty for a track that only repeats the
// chapters or the time code, which are written anew.
std::string kind_of(const AVStream& stream);

}  // namespace ffmpeg
}  // namespace gaso

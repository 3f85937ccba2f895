#pragma once

#include "library.hpp"

namespace gaso::ffmpeg {

// Rewrites text subtitles in another codec, for a container that cannot hold theirs.
class SubtitleConverter {
 public:
  // Null if they are not text, or the muxer has no codec for text.
  static std::unique_ptr<SubtitleConverter> create(const AVStream& stream, std::string_view muxer);

  const AVCodecContext& target() const { return *encoder_; }
  // Null if it shows nothing. Times stay as they are.
  Owned<AVPacket> convert(AVPacket& packet);

 private:
  Owned<AVCodecContext> decoder_;
  Owned<AVCodecContext> encoder_;
};

}  // namespace gaso::ffmpeg

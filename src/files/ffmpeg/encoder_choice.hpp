// Which encoder a video gets, with which pixel format and options.
#pragma once

#include "library.hpp"
#include "video/containers.hpp"

namespace gaso::ffmpeg {

using Options = std::vector<std::pair<std::string, std::string>>;

struct EncoderChoice {
  const AVCodec* codec = nullptr;
  AVPixelFormat pixels = AV_PIX_FMT_NONE;
  Options options;        // Of two with one name, the later counts.
  Options muxer_options;  // Those that the muxer has, and the encoder does not.
  bool wants_gpu_frames = false;
};

EncoderChoice choose_encoder(const video::Container& container, const video::Stream& stream,
                             const video::WriteOptions& given);
// Whether times are counted in whole frames.
bool has_constant_rate(const video::Container& container, const AVCodec& codec);
bool is_lossless(const EncoderChoice& choice);
// Whether they name a codec or a quality.
bool chooses_coding(const video::WriteOptions& options);

// By its own name or its codec's.
const AVCodec& find_encoder(const std::string& name);
// The one of the encoder's formats that loses least of `wanted`.
AVPixelFormat best_pixels(const AVCodec& codec, AVPixelFormat wanted);

}  // namespace gaso::ffmpeg

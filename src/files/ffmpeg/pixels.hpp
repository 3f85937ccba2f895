// Between FFmpeg's pixel formats and frames, and gaso's.
#pragma once

#include <optional>

#include "library.hpp"

namespace gaso::ffmpeg {

// These are empty unless both name the same bytes.
std::optional<Format> format_of(AVPixelFormat pixels);
std::optional<AVPixelFormat> pixels_of(const Format& format);

// One that both have, and that holds all of `pixels`. YUV with alpha becomes RGBA.
Format nearest_format(AVPixelFormat pixels);
// Floats that FFmpeg lacks become 16-bit integers.
AVPixelFormat nearest_pixels(const Format& format);

bool is_rgb(AVPixelFormat pixels);
// Whether it is one of the formats that imply full-range YUV.
bool is_jpeg_yuv(AVPixelFormat pixels);

Owned<AVFrame> allocate_frame(AVPixelFormat pixels, int width, int height);
// The samples of `frame`, which are laid out as `layout` says.
View view_of(const AVFrame& frame, const Layout& layout, Device device = {});
// Points `frame` at samples that it does not own.
void borrow_samples(AVFrame& frame, const ConstView& view);

class Converter {
 public:
  // Copies samples between frames of one size, heeding the matrix and range of each.
  void convert(const AVFrame& from, AVFrame& to);

 private:
  Owned<SwsContext> scaler_;
  std::array<int, 7> settings_{};
};

}  // namespace gaso::ffmpeg

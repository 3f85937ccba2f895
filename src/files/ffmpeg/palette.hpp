// Pictures in 256 colours. libswscale has only a fixed palette.
#pragma once

#include "library.hpp"

namespace gaso::ffmpeg {

// What is laid over a canvas. Colours are 0xAARRGGBB.
struct Painting {
  std::vector<std::uint32_t> palette;
  std::vector<std::uint8_t> indices;  // For every pixel of the canvas.
  // Unless the palette is full, the index after its last leaves a pixel as it is.
  int clear() const { return static_cast<int>(palette.size()); }
};

// Shows frames of rgb24 or rgba, one after another, by painting only what has changed. A pixel is
// transparent if its alpha is under a half. A change of more colours than a palette holds is
// dithered, with colours that are chosen by median cut.
class Canvas {
 public:
  Canvas(int width, int height);

  // Paint cannot make a pixel transparent, so the canvas is wiped first if one has to become so.
  Painting paint(const AVFrame& frame);
  bool was_wiped() const { return was_wiped_; }

 private:
  void read(const AVFrame& frame);
  std::optional<Painting> paint_exactly(bool paints_all);
  Painting paint_dithered();

  int width_;
  std::vector<std::uint32_t> wanted_;   // The present frame, with 0 for transparent.
  std::vector<std::uint32_t> painted_;  // What was wanted when each pixel was last painted.
  std::vector<std::uint32_t> shown_;
  bool was_wiped_ = false;
};

// For one picture, to pal8.
void choose_palette(const AVFrame& from, AVFrame& to);

}  // namespace gaso::ffmpeg

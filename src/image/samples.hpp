// Plain access to the samples of images in host memory.
#pragma once

#include <cstdint>

#include "gaso/image.hpp"

namespace gaso {

// The stored number, not a level: 0 to 255 for u8. Coordinates are the channel's own.
double read_sample(const ConstView& view, int x, int y, int channel, int frame = 0);
// Integer samples must be whole and in range.
void write_sample(const View& view, int x, int y, int channel, int frame, double value);

void copy_on_host(const ConstView& from, const View& to);

// Uniform over the whole range for integers and over 0..1 for floats. The same on every machine.
Image noise_image(const Layout& layout, std::uint64_t seed = 0);
// One frame of `noise_image(layout)`.
Image noise_frame(Layout layout, int frame);

// Some of the rows, of a format whose planes all have as many.
template <class Byte>
BasicView<Byte> rows_of(BasicView<Byte> view, int first, int count) {
  view.layout.height = count;
  for (int index = 0; index < view.layout.format.plane_count(); ++index)
    view.planes[index].data = view.planes[index].row(first);
  return view;
}

// Some of a batch's frames.
template <class Byte>
BasicView<Byte> frames_of(BasicView<Byte> view, int first, int count = 1) {
  view.layout.frames = count;
  for (int index = 0; index < view.layout.format.plane_count(); ++index)
    view.planes[index].data = view.planes[index].row(0, first);
  return view;
}

}  // namespace gaso

#pragma once

#include "gaso/image.hpp"

namespace gaso::test {

template <class Byte>
BasicView<Byte> frames_of(BasicView<Byte> view, int first, int count) {
  view.layout.frames = count;
  for (int plane = 0; plane < view.layout.format.plane_count(); ++plane) {
    view.planes[plane].data = view.planes[plane].row(0, first);
  }
  return view;
}

// Waves whose left half is still and whose right half drifts, in any format. `noise` is the
// standard deviation of what is added, in 8-bit levels.
Image moving_clip(const Layout& layout, double noise = 0);

// In 8-bit levels, over every sample.
double rms_difference(const ConstView& a, const ConstView& b);

}  // namespace gaso::test

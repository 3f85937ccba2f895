// Which samples a resize reads along one axis, and their weights. Pixel centres are at halves.
#pragma once

#include <cstdint>
#include <vector>

namespace gaso::filters {

enum class Method : std::uint8_t { nearest, bilinear, bicubic, lanczos, area };

// One axis of a resize. Lengths are in pixels, of which a sample of chroma may cover several.
struct Stretch {
  int from = 0;
  int to = 0;
  int step = 1;    // Sample i lies on pixel `step * i + origin / 2`,
  int origin = 0;  // in the input and in the output.

  int inputs() const { return (from + step - 1) / step; }
  int outputs() const { return (to + step - 1) / step; }
  // Whether the samples are resized just as an image of their own would be.
  bool is_plain() const { return origin == step - 1 && from % step == 0 && to % step == 0; }
};

// Output p is the sum over k of `weights[k * outputs + p]` times input `first[p] + k`.
struct Resampling {
  int taps = 0;
  std::vector<std::int32_t> first;  // Never decreases, and keeps every tap inside the input.
  std::vector<float> weights;
};

// The weight that `Method::bicubic` gives a sample.
double catmull_rom(double distance);

Resampling resampling(const Stretch& stretch, Method method, bool antialias);
// The input that each output takes under `Method::nearest`.
std::vector<std::int32_t> nearest_inputs(const Stretch& stretch);

}  // namespace gaso::filters

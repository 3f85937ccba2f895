// Which samples a resize reads along one axis, and their weights. Pixel centres are at halves.
#pragma once

#include <cstdint>
#include <vector>

namespace gaso::filters {

enum class Method : std::uint8_t { nearest, bilinear, bicubic, lanczos, area };

// Output p is the sum over k of `weights[k * outputs + p]` times input `first[p] + k`.
struct Resampling {
  int taps = 0;
  std::vector<std::int32_t> first;  // Never decreases, and keeps every tap inside the input.
  std::vector<float> weights;
};

Resampling resampling(int inputs, int outputs, Method method, bool antialias);
// The input that each output takes under `Method::nearest`.
std::vector<std::int32_t> nearest_inputs(int inputs, int outputs);

}  // namespace gaso::filters

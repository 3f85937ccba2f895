// Sums over windows that both convolutions and resizes need.
#pragma once

#include "onnx/steps.hpp"

namespace gaso::onnx {

// Along one axis, result `period * i + phase` sums the terms of its phase around `stride * i`.
struct Phases {
  struct Term {
    int offset = 0;
    double weight = 1;
    int tap = 0;  // Of a kernel, for a sum that has one.
  };

  int period() const { return static_cast<int>(terms.size()); }

  int stride = 1;
  std::vector<std::vector<Term>> terms{{Term{}}};
};

struct Polyphase {
  Size size;  // Of the result.
  std::array<Phases, 2> axes;
  ir::Border border = ir::Border::zero;
  std::vector<float> bias;
  // What multiplies the weights of two terms. Without it, each channel stays by itself.
  std::function<double(int result, int input, Pair tap)> kernel;
};

// A layer that gives each phase channels of its own, and a move that interleaves them.
Planes polyphase(Steps& steps, const Planes& input, const Polyphase& sum);
// Of each channel by itself, where what lies beyond the edges does not count.
Planes mean_within_edges(Steps& steps, const Planes& input, Size size,
                         const std::array<Phases, 2>& axes);

}  // namespace gaso::onnx

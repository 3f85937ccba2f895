// Tensors on the host, and formulas on runs of their samples.
#pragma once

#include "network/tiles.hpp"
#include "tasks/network/vectors.hpp"

namespace gaso::tasks {

// An area of a tensor, as a plane of floats for each channel.
struct HostTensor {
  float* at(int channel, int x, int y) const {
    return data + channel * plane_stride + (y - area[1].begin) * row_stride + (x - area[0].begin);
  }

  float* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t plane_stride = 0;
  network::Area area;
};

// Part of a row of one channel.
struct Run {
  int channel = 0;
  int x = 0;
  int y = 0;
  int count = 0;
};

// Interprets a formula one operation at a time, each on a whole run. Beside a layer's sums that
// costs little, and so a network needs no compiling.
class RowFormula {
 public:
  RowFormula(const network::Formula& formula, bool rounds_to_halves, Vectors vectors);

  static constexpr int longest_run = 816;

  // The floats that `compute` needs for its own.
  std::int64_t room() const { return std::int64_t{code_.size()} * longest_run; }
  // Puts the formula's own constants in that room, where they serve any number of runs.
  void prepare(float* room) const;
  // `tensors` are all of the network's, and `sums` may be null if the formula has none.
  void compute(std::span<const HostTensor> tensors, const Run& run, const float* sums,
               float* results, float* room) const;

 private:
  const network::Formula& formula_;
  ir::Function code_;
  std::vector<std::pair<network::Leaf, int>> leaves_;  // For each node.
  bool rounds_to_halves_;
  Vectors vectors_;
};

}  // namespace gaso::tasks

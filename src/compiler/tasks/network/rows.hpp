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

// Interprets a formula on pieces of a row, so that a network needs no compiling. The latest value
// stays in registers, and is most often the next operation's first operand.
class RowFormula {
 public:
  static constexpr int piece = 96;

  RowFormula(const network::Formula& formula, bool rounds_to_halves, Vectors vectors);

  // The floats that `compute` needs for its own: a piece for each node.
  std::int64_t room() const { return std::int64_t{code_.size()} * piece; }
  // Puts the formula's own constants in that room, where they serve any number of runs.
  void prepare(float* room) const;
  // `tensors` are all of the network's, and `sums` may be null if the formula has none.
  void compute(std::span<const HostTensor> tensors, const Run& run, const float* sums,
               float* results, float* room) const;

 private:
  struct Instruction {
    int action = 0;
    ir::Id node = 0;
    std::array<int, 3> operands{};  // Their places in the room, as is the node's.
    bool loads = true;              // If not, the first operand is the latest value.
    bool stores = true;
  };
  struct Leaf {
    ir::Id node = 0;
    network::Leaf kind = network::Leaf::sum;
    int index = 0;
  };

  template <class Kind>
  void compute_piece(float* room, float* results) const;

  const network::Formula& formula_;
  ir::Function code_;
  std::vector<Leaf> leaves_;
  std::vector<Instruction> instructions_;
  Vectors vectors_;
};

}  // namespace gaso::tasks

// Tensors on the host, and formulas on runs of their samples.
#pragma once

#include "network/tiles.hpp"
#include "tasks/network/vectors.hpp"

namespace gaso::tasks {

// Some columns of a tensor, as a ring of rows of floats for each channel.
struct HostTensor {
  float* at(int channel, int x, int y) const {
    return data + channel * plane_stride + std::int64_t{y % rows} * columns.size() +
           (x - columns.begin);
  }

  float* data = nullptr;
  std::int64_t plane_stride = 0;
  ir::Span columns;
  int rows = 1;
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

  // What `compute` needs for its own: a piece and a place for each node.
  struct Room {
    float* piece_of(ir::Id node) const { return pieces + std::int64_t{node} * piece; }
    Room from(ir::Id node) const { return {piece_of(node), places + node}; }

    float* pieces = nullptr;
    const float** places = nullptr;  // A leaf is read where it lies, and the rest from its piece.
  };

  int nodes() const { return code_.size(); }
  // Puts the formula's own constants in the room, where they serve any number of runs.
  void prepare(Room room) const;
  // `tensors` are all of the network's, and `sums` may be null if the formula has none.
  void compute(std::span<const HostTensor> tensors, const Run& run, const float* sums,
               float* results, Room room) const;

 private:
  struct Instruction {
    int action = 0;
    ir::Id node = 0;
    std::array<ir::Id, 3> operands{};
    bool loads = true;  // If not, the first operand is the latest value.
    bool stores = true;
  };
  struct Leaf {
    ir::Id node = 0;
    network::Leaf kind = network::Leaf::sum;
    int index = 0;
  };

  template <class Kind>
  void compute_piece(Room room, float* results) const;

  const network::Formula& formula_;
  ir::Function code_;
  std::vector<Leaf> leaves_;
  std::vector<Instruction> instructions_;
  Vectors vectors_;
};

}  // namespace gaso::tasks

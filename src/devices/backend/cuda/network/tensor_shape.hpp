// How a layer becomes products of matrices.
//
// A warp slides down a strip of 16 columns. It loads each row once, straight into the registers
// that tensor cores take, and multiplies it by the weights for all the rows that need it: a 3x3
// layer keeps three rows of sums, and completes one at each step.
//
// Thread `t` of four holds adjacent channels of two adjacent pixels, so it loads and stores up to
// 16 bytes at once. The instructions expect another order, which the weights make up for.
#pragma once

#include "backend/cuda/network/step_writer.hpp"
#include "network/winograd.hpp"

namespace gaso::gpu {

// 32, 16 or 8 channels, of which each thread has a quarter. A word is two of them.
struct Chunk {
  int first = 0;
  int count = 0;

  int words() const { return count / 8; }
  int channel(int word, int t) const { return first + t * count / 4 + 2 * word; }
};

// What is loaded of one input in one row.
struct Piece {
  int input = 0;
  Chunk chunk;
  int row = 0;               // From the result's own, after the stride.
  std::vector<int> columns;  // Likewise, for both pixels; each is loaded once.
};

// Two of these make the depth of one instruction.
struct Word {
  int piece = 0;
  int tap = 0;  // Across.
  int word = 0;
};

// As many pieces as registers hold at once.
struct Batch {
  int steps() const { return static_cast<int>(words.size() + 1) / 2; }

  std::vector<Piece> pieces;
  std::vector<Word> words;
  int registers = 0;  // For its loads.
};

struct TensorShape {
  int steps() const;
  int columns() const {
    return (pairs_rows ? network::points_for(2) : rows + turns - 1) * width;
  }  // Of the weights for one step.
  int slice_bytes() const { return steps() * columns() * 32; }  // Of weights.

  int rows = 1;   // Of sums. If it is 1, each row of taps is a piece of its own.
  int width = 8;  // A slice's channels.
  int slices = 1;
  // If this is 1, the sums move up a row after each step. If it is `rows`, they stay where they are
  // and take turns to be complete. The rows of weights are then repeated, as in 0 1 2 0 1, and each
  // turn starts at another of them.
  int turns = 1;
  bool pairs_rows = false;  // See network/winograd.hpp. It then has one batch, and `rows` is 1.
  bool has_shared_weights = true;
  std::vector<Batch> batches;
};

TensorShape tensor_shape(const StepWriter& writer);
// Halves, by slice, step, row of sums and word of the result. Each of those has two 8x8 matrices.
std::vector<std::uint32_t> tensor_weights(const StepWriter& writer, const TensorShape& shape);

}  // namespace gaso::gpu

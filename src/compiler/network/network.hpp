// A convolutional network at one size, as steps that each make a tensor. Its weights are data, so
// its code depends only on the shapes of its layers.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "image/layout.hpp"
#include "ir/builder.hpp"

namespace gaso::network {

// What every device's kernels can take.
inline constexpr int most_channels = 1024;
inline constexpr int most_taps = 15;      // Along one axis.
inline constexpr int longest_reach = 48;  // From a step's first tap to its last, along one axis.
inline constexpr int longest_stride = 4;
inline constexpr int most_operands = 64;  // The different tensors that one step reads.
inline constexpr int source_channels = 4;

using TensorId = int;

struct Tensor {
  Size size;
  int channels = 1;
  bool holds_halves = false;  // Its step rounds each value to an f16.
};

// What a formula starts from, in one channel of one pixel.
enum class Leaf : std::uint8_t { sum, operand, constant };
ir::Value leaf(ir::Builder& builder, Leaf kind, int index = 0);
std::pair<Leaf, int> leaf_of(const ir::Function& code, const ir::Node& uniform);

// An f32 that is worked out alike for every channel of a pixel. Its code has one result, and only
// leaves and pure operations. It may have estimates if the network is fast.
struct Formula {
  static Formula of_sum();
  static Formula of_tensor(TensorId tensor);

  bool is_leaf() const { return code.size() == 1 && code[0].op == ir::Op::uniform; }

  ir::Function code;
  std::vector<TensorId> operands;             // They are alike in size and channels.
  std::vector<std::vector<float>> constants;  // Each has a number for every channel.
};

// Along one axis, result `i` reads the places `i * stride + first + k * dilation`.
struct Taps {
  int count = 1;
  int first = 0;
  int dilation = 1;

  int at(int tap) const { return first + tap * dilation; }
  int last() const { return at(count - 1); }
  bool operator==(const Taps&) const = default;
};

// One part of what a layer sums. Several stand for a concatenation, which is then never made.
struct Input {
  Formula feature;             // It has operands, is finite where they are 0, and has no constants.
  std::array<Taps, 2> taps;    // Across and down.
  std::vector<float> weights;  // By result channel, input channel, row and column.
};

// A sum starts as its bias, and takes one FMA for each weight: input by input, then channel by
// channel, column by column and row by row; but see winograd.hpp. A layer without inputs only
// computes its activation.
struct Layer {
  std::vector<Input> inputs;  // They are alike in size.
  std::array<int, 2> stride{1, 1};
  ir::Border border = ir::Border::zero;  // It applies to features, and not to their operands.
  std::vector<float> bias;
  Formula activation = Formula::of_sum();
  // Features and weights are integers that halves can hold, and no sum reaches 2^23. Tensor cores
  // then give the same bits.
  bool is_whole = false;
};

// Only moves samples: it pads, crops, shuffles pixels, and picks or joins channels. Pixel (x, y)
// takes its picks from around (x / period[0] * stride[0], y / period[1] * stride[1]).
struct Move {
  struct Pick {
    TensorId tensor = 0;  // All are alike in size.
    int channel = 0;
    std::array<int, 2> offset{};
  };

  std::array<int, 2> period{1, 1};
  std::array<int, 2> stride{1, 1};
  std::vector<Pick> picks;  // By y % period[1], x % period[0] and channel.
  ir::Border border = ir::Border::clamp;
  float fill = 0;  // What Border::zero gives.
};

struct Step {
  std::string name;
  TensorId result = 0;
  std::variant<Layer, Move> work;
};

struct Network {
  // These come before any step, and have at most `source_channels` each.
  TensorId add_source(const Tensor& tensor);
  TensorId add_step(std::string name, const Tensor& result, std::variant<Layer, Move> work);

  int source_count() const { return static_cast<int>(tensors.size() - steps.size()); }
  const Tensor& operator[](TensorId id) const { return tensors[id]; }
  const Step& step_of(TensorId id) const { return steps[id - source_count()]; }
  int channels_of(const Input& input) const { return tensors[input.feature.operands[0]].channels; }

  std::vector<Tensor> tensors;
  std::vector<Step> steps;
  std::vector<TensorId> results;  // They are alike in size, and none is a source.
  // Sums may take any order, and a GPU may round weights and tensors to halves.
  bool is_fast = false;
};

// The different tensors that a step reads, in a fixed order.
std::vector<TensorId> operands_of(const Step& step);
// The first and the last place that a layer reads for result 0.
std::array<int, 2> reach_of(const Layer& layer, int axis);
// Of the tensors that a move picks from, or that a layer sums.
Size input_size(const Network& network, const Step& step);
// For one pixel of the step's result. It is 0 if the step has no sums.
std::int64_t weight_count(const Step& step);
// Such as "3x3, 32 to 16 channels".
std::string describe(const Network& network, const Step& step);
// Throws InternalError unless all that the comments above say holds.
void verify(const Network& network);

}  // namespace gaso::network

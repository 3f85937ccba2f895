// The tensors of a model that depend on the picture. Reshape and Transpose only change how their
// planes are indexed, so that all the nodes which spell a pixel shuffle become one move.
#pragma once

#include "onnx/steps.hpp"

namespace gaso::onnx {

// What an axis stands for. The first two are also indices of a Pair.
enum Role : std::uint8_t { columns, rows, channels, batch };

// The axis that has each role, in a tensor of four.
using Order = std::array<int, 4>;
inline constexpr Order channels_first{3, 2, 1, 0};
inline constexpr Order channels_last{2, 1, 3, 0};

class Features {
 public:
  Features(Planes planes, const Order& order);

  const Shape& shape() const { return shape_; }
  int plane_count() const { return planes_.channels(); }
  // The order in which it is cheapest to see it.
  const Order& order() const { return order_; }

  // `shape` has the same count.
  Features reshaped(Shape shape) const;
  // `axes` is a permutation.
  Features transposed(const Shape& axes) const;
  // With each axis repeated as a whole, that many times.
  Features tiled(const Shape& times) const;
  // Its planes if the axes have that order. Any move that this takes is added only once.
  Planes& planes(Steps& steps, const Order& order);

 private:
  // An element's index is written in mixed radix. Each of its digits counts along one axis of the
  // planes: the upper digit of a row that is split in 2 has a `step` of 2, and the lower one of 1.
  // One that only repeats has a step of 0.
  struct Digit {
    Role role = columns;
    std::int64_t step = 1;
    std::int64_t length = 1;
  };
  using Digits = std::vector<Digit>;

  // The digits of each axis, if none lies across two.
  std::optional<std::vector<Digits>> digits_by_axis() const;
  Order likely_order() const;

  Planes planes_;
  Shape shape_;
  Digits digits_;  // The most significant is first, and none has a length of 1.
  Order order_;
};

}  // namespace gaso::onnx

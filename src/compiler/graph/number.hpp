// Numbers that may be known only at each call, and that may then differ from image to image.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "image/layout.hpp"
#include "ir/builder.hpp"
#include "tasks/resampling.hpp"

namespace gaso::graph {

// The numbers that the host works out for each frame lie in slots. Formulas' results follow these.
enum Slot : std::uint8_t { width_slot, height_slot, time_slot };

// A constant, one component of a chain's `$name`, or the number in a slot.
struct Number {
  double value = 0;  // Of a constant; or of a slot, in the example that the graph was built for.
  std::string variable;
  int component = 0;
  int components = 1;
  int slot = -1;
  bool follows_names = false;  // The slot is worked out from a `$name`.

  bool is_constant() const { return variable.empty() && slot < 0; }
  bool is_always(double number) const { return is_constant() && value == number; }
  bool needs_names() const { return follows_names || !variable.empty(); }
  int whole() const { return static_cast<int>(value); }
  bool operator==(const Number&) const = default;
};

// A width and a height, each a constant or a slot.
struct Extent {
  Extent() = default;
  Extent(Number across, Number down) : width(std::move(across)), height(std::move(down)) {}
  // These are for a filter that works with the example's sizes; see Graph::settle_sizes.
  Extent(int across, int down) : width{1.0 * across}, height{1.0 * down}, is_assumed(true) {}
  Extent(Size size) : Extent(size.width, size.height) {}

  Size example() const { return {width.whole(), height.whole()}; }
  bool varies() const { return !width.is_constant() || !height.is_constant(); }
  const Number& operator[](int axis) const { return axis == 0 ? width : height; }
  Number& operator[](int axis) { return axis == 0 ? width : height; }
  bool operator==(const Extent& other) const {
    return width == other.width && height == other.height;
  }

  Number width;
  Number height;
  bool is_assumed = false;
};

// Work for the host at each call, in doubles. It throws UsageError to refuse the call, and
// otherwise allocates nothing.
struct Formula {
  using Compute = std::function<void(std::span<const double> operands, std::span<double> results)>;

  std::vector<Number> operands;
  int first_slot = 0;
  int results = 0;
  Compute compute;
  // If set, this is a guard. The graph is right only for calls in which its one operand is this.
  std::optional<double> expected;
};

// A tasks::WeightTable as it lies in slots.
using TableWords = std::array<std::int32_t, sizeof(tasks::WeightTable) / sizeof(std::int32_t)>;

// The slots of one frame. If there are none, it stands for the example.
struct Slots {
  double operator[](const Number& number) const {
    return number.slot < 0 || values.empty() ? number.value : values[number.slot];
  }
  Size operator[](const Extent& extent) const {
    return {static_cast<int>((*this)[extent.width]), static_cast<int>((*this)[extent.height])};
  }
  tasks::WeightTable table_at(int slot) const {
    TableWords words;
    for (std::int32_t& word : words) word = static_cast<std::int32_t>(values[slot++]);
    return std::bit_cast<tasks::WeightTable>(words);
  }

  std::span<const double> values;
};

// `bounds` must hold at every call.
inline ir::Value value_of(ir::Builder& builder, const Number& number, ir::Type type,
                          ir::Interval bounds = {}) {
  if (number.is_constant()) return builder.constant(type, number.value);
  const bool has_example = number.slot >= 0 && type == ir::Type::i32;
  return builder.uniform(
      {type, number.variable, number.component, number.components,
       has_example ? static_cast<std::uint32_t>(number.whole()) : 0, number.slot},
      bounds);
}

// A width (axis 0) or a height (axis 1). Even a constant one is kept out of the code.
inline ir::Value length_of(ir::Builder& builder, int axis, const Number& length) {
  if (length.is_constant()) return builder.extent(axis, length.whole());
  return value_of(builder, length, ir::Type::i32, {1, max_extent});
}

}  // namespace gaso::graph

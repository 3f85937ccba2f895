// Numbers that may be known only at each call, and that may then differ from image to image.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/builder.hpp"

namespace gaso::graph {

// A constant, or one component of a variable. Variables are a chain's `$name`s, the results of
// formulas, and `size_variable`.
struct Number {
  double constant = 0;
  std::string variable;
  int component = 0;
  int components = 1;

  bool is_constant() const { return variable.empty(); }
  bool operator==(const Number&) const = default;
};

// A width and a height, or a column and a row.
using NumberPair = std::array<Number, 2>;

// The width and height of each image in a list. No chain can spell a name that starts with '#'.
inline constexpr std::string_view size_variable = "#size";

// Work for the host at each call, in doubles. It throws UsageError to refuse the call, and
// otherwise allocates nothing.
struct Formula {
  using Compute = std::function<void(std::span<const double> operands, std::span<double> results)>;

  std::string name;  // Of the variable that holds its results.
  std::vector<Number> operands;
  int results = 0;
  Compute compute;
};

// `bounds` must hold at every call.
inline ir::Value value_of(ir::Builder& builder, const Number& number, ir::Type type,
                          ir::Interval bounds = {}) {
  if (number.is_constant()) return builder.constant(type, number.constant);
  return builder.uniform({type, number.variable, number.component, number.components}, bounds);
}

}  // namespace gaso::graph

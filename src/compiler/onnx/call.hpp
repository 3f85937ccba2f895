// One node with its inputs, as the code of its operator sees it.
#pragma once

#include <variant>

#include "onnx/features.hpp"
#include "onnx/model.hpp"

namespace gaso::onnx {

using Value = std::variant<Array, Features>;

// All of these throw where the node lacks what is asked for.
struct Call {
  int input_count() const { return static_cast<int>(inputs.size()); }
  bool has(int input) const { return input < input_count() && inputs[input] != nullptr; }
  Value& value(int input) const;
  bool is_constant(int input) const { return std::holds_alternative<Array>(value(input)); }
  const Shape& shape(int input) const;
  const Array& constant(int input) const;
  Features& features(int input) const;
  Planes& planes(int input, const Order& order) const {
    return features(input).planes(steps, order);
  }

  double number(std::string_view attribute, double otherwise) const;
  std::int64_t whole(std::string_view attribute, std::int64_t otherwise) const;
  std::string_view text(std::string_view attribute, std::string_view otherwise) const;
  // Many lists were attributes in early versions of an operator, and are inputs in later ones.
  // An empty one counts as left out.
  const Array* find(std::string_view attribute, int input = -1) const;
  std::optional<Shape> list(std::string_view attribute, int input = -1) const;
  // It must be as long as `otherwise`.
  Shape list_like(std::string_view attribute, int input, const Shape& otherwise) const;

  Budget& budget() const { return steps.budget(); }
  Array array_of(const Shape& numbers) const;
  void give(Value result) { outputs.push_back(std::move(result)); }
  void give(Planes result, const Order& order) { give(Features(std::move(result), order)); }

  const Node& node;
  std::int64_t opset = 0;
  Steps& steps;
  std::vector<Value*> inputs;
  std::vector<Value> outputs;
};

// Of `rank` axes, where -1 is the last.
int axis_among(std::int64_t axis, std::size_t rank);
[[noreturn]] void reject_attribute(std::string_view name, std::string_view value);

using Operators = std::map<std::string_view, std::function<void(Call&)>>;

// The families, one to a file.
Operators constant_operators();
Operators shape_operators();
Operators part_operators();
Operators pointwise_operators();
Operators window_operators();
Operators resize_operators();

}  // namespace gaso::onnx

#include "onnx/call.hpp"

#include "base/error.hpp"

namespace gaso::onnx {

Value& Call::value(int input) const {
  if (!has(input)) fail("its input {} is missing", input + 1);
  return *inputs[input];
}

const Shape& Call::shape(int input) const {
  return is_constant(input) ? constant(input).shape() : features(input).shape();
}

const Array& Call::constant(int input) const {
  if (!is_constant(input))
    fail("its input {} depends on the picture, and gaso needs a constant there", input + 1);
  return std::get<Array>(value(input));
}

Features& Call::features(int input) const {
  if (is_constant(input))
    fail("its input {} is a constant, and gaso needs the picture's features there", input + 1);
  return std::get<Features>(value(input));
}

const Array* Call::find(std::string_view attribute, int input) const {
  const auto found = node.attributes.find(attribute);
  const Array* array = found == node.attributes.end() ? nullptr : &found->second.numbers;
  if (input >= 0 && has(input)) array = &constant(input);
  return array != nullptr && array->size() > 0 ? array : nullptr;
}

std::optional<Shape> Call::list(std::string_view attribute, int input) const {
  const Array* array = find(attribute, input);
  if (array == nullptr) return {};
  within(array->size(), 1, network::most_channels, "a list with a length");
  return array->wholes();
}

Shape Call::list_like(std::string_view attribute, int input, const Shape& otherwise) const {
  Shape given = list(attribute, input).value_or(otherwise);
  if (given.size() != otherwise.size())
    fail("'{}' has {} numbers, and should have {}", attribute, given.size(), otherwise.size());
  return given;
}

double Call::number(std::string_view attribute, double otherwise) const {
  const Array* array = find(attribute);
  return array != nullptr ? (*array)[0] : otherwise;
}

std::int64_t Call::whole(std::string_view attribute, std::int64_t otherwise) const {
  return list_like(attribute, -1, {otherwise})[0];
}

std::string_view Call::text(std::string_view attribute, std::string_view otherwise) const {
  const auto found = node.attributes.find(attribute);
  return found == node.attributes.end() ? otherwise : found->second.text;
}

Array Call::array_of(const Shape& numbers) const {
  return {budget(), Element::whole, Shape{std::ssize(numbers)},
          [&](std::int64_t index) { return static_cast<double>(numbers[index]); }};
}

int axis_among(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} among {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

void reject_attribute(std::string_view name, std::string_view value) {
  fail("{}={} is not supported", name, shown(value));
}

}  // namespace gaso::onnx

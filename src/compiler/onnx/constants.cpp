// Operators whose results never depend on the picture's samples.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "onnx/call.hpp"

namespace gaso::onnx {
namespace {

void give_constant(Call& call) {
  for (const char* name : {"value", "value_float", "value_floats", "value_int", "value_ints"}) {
    if (const auto found = call.node.attributes.find(name); found != call.node.attributes.end())
      return call.give(found->second.numbers);
  }
  fail("it holds no plain numbers");
}

void give_constant_of_shape(Call& call) {
  const Array* value = call.find("value");
  call.give(Array(call.budget(), value != nullptr ? value->element() : Element::f32,
                  call.list("shape", 0).value_or(Shape{}),
                  [number = call.number("value", 0)](std::int64_t) { return number; }));
}

void give_shape(Call& call) {
  const Shape& shape = call.shape(0);
  const auto place = [&](std::string_view name, std::int64_t otherwise) {
    const std::int64_t given = call.whole(name, otherwise), rank = std::ssize(shape);
    return shape.begin() + std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const auto start = place("start", 0);
  call.give(call.array_of({start, std::max(start, place("end", most_axes))}));
}

void give_size(Call& call) { call.give(call.array_of({count_of(call.shape(0))}).reshaped({})); }

void give_range(Call& call) {
  const auto scalar = [&](int input) {
    if (call.constant(input).size() != 1) fail("its input {} is not one number", input + 1);
    return call.constant(input)[0];
  };
  const double start = scalar(0), step = scalar(2);
  const double count = std::ceil((scalar(1) - start) / step);
  if (!std::isfinite(count)) fail("its range has no end");
  call.give(Array(call.budget(), call.constant(0).element(),
                  {static_cast<std::int64_t>(std::clamp(count, 0.0, 0x1p53))},
                  [&](std::int64_t index) { return start + static_cast<double>(index) * step; }));
}

}  // namespace

Operators constant_operators() {
  return {{"Constant", give_constant},
          {"ConstantOfShape", give_constant_of_shape},
          {"Range", give_range},
          {"Shape", give_shape},
          {"Size", give_size}};
}

}  // namespace gaso::onnx

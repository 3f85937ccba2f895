#include "onnx/array.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace gaso::onnx {
namespace {

constexpr std::int64_t largest_whole = std::int64_t{1} << 53;

double rounded_as(Element element, double number) {
  if (element == Element::boolean) return number != 0 ? 1 : 0;
  return element == Element::whole ? std::trunc(number) : number;
}

}  // namespace

std::int64_t count_of(const Shape& shape) {
  if (shape.size() > most_axes)
    fail("a tensor has {} axes, and the most is {}", shape.size(), most_axes);
  std::int64_t count = 1;
  for (const std::int64_t length : shape) {
    if (length < 0 || length > largest_whole / count) fail("no tensor has the shape {}", shape);
    count *= std::max<std::int64_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  return strides;
}

Shape with_rank(Shape shape, std::size_t rank) {
  while (shape.size() < rank) shape.insert(shape.begin(), 1);
  return shape;
}

Shape broadcast(const Shape& one, const Shape& other) {
  Shape both = with_rank(one, other.size());
  const Shape second = with_rank(other, one.size());
  for (std::size_t axis = 0; axis < both.size(); ++axis) {
    if (both[axis] == 1) both[axis] = second[axis];
    if (second[axis] != 1 && second[axis] != both[axis])
      fail("the shapes {} and {} do not fit together", one, other);
  }
  return both;
}

void Budget::spend(std::int64_t count) {
  check_limit(Limit::model_weights, spent_ + count, "a model");
  spent_ += count;
}

Element element_of(std::int64_t data_type) {
  switch (data_type) {
    case 1:
    case 10:
    case 16:
      return Element::f32;
    case 11:
      return Element::f64;
    case 9:
      return Element::boolean;
    default:
      if ((data_type >= 2 && data_type <= 7) || data_type == 12 || data_type == 13)
        return Element::whole;
      fail("data type {} is not supported; export the model in float32 or float16", data_type);
  }
}

Array::Array(Budget& budget, Element element, Shape shape, const NumberAt& number_at)
    : element_(element), shape_(std::move(shape)), size_(count_of(shape_)) {
  budget.spend(size_);
  if (element == Element::f32) {
    std::vector<float> numbers(size_);
    for (std::int64_t i = 0; i < size_; ++i) numbers[i] = static_cast<float>(number_at(i));
    singles_ = std::make_shared<const std::vector<float>>(std::move(numbers));
  } else {
    std::vector<double> numbers(size_);
    for (std::int64_t i = 0; i < size_; ++i) numbers[i] = rounded_as(element, number_at(i));
    doubles_ = std::make_shared<const std::vector<double>>(std::move(numbers));
  }
}

std::vector<std::int64_t> Array::wholes() const {
  constexpr auto bound = static_cast<double>(largest_whole);
  std::vector<std::int64_t> numbers(size_);
  for (std::int64_t i = 0; i < size_; ++i) {
    if (std::isnan((*this)[i])) fail("NaN stands where a whole number should");
    numbers[i] = static_cast<std::int64_t>(std::clamp((*this)[i], -bound, bound));
  }
  return numbers;
}

Array Array::reshaped(Shape shape) const {
  ensure(count_of(shape) == size_, "a new shape has another count");
  Array array = *this;
  array.shape_ = std::move(shape);
  return array;
}

Array Array::strided(Budget& budget, const Shape& shape, const Shape& strides,
                     std::int64_t first) const {
  return {budget, element_, shape, [&](std::int64_t index) {
            std::int64_t place = first;
            for (std::size_t axis = shape.size(); axis-- > 0 && index > 0; index /= shape[axis])
              place += index % shape[axis] * strides[axis];
            return (*this)[place];
          }};
}

Array Array::expanded(Budget& budget, const Shape& shape) const {
  if (count_of(shape) == size_) return reshaped(shape);
  return strided(budget, shape, strides_of(with_rank(shape_, shape.size())));
}

}  // namespace gaso::onnx

// The tensors of a model that do not depend on the picture: weights, shapes and indices.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace gaso::onnx {

using Shape = std::vector<std::int64_t>;

inline constexpr int most_axes = 8;

// Throws unless the shape could be a tensor's. No product of its lengths can then overflow.
std::int64_t count_of(const Shape& shape);
// How far apart neighbours lie along each axis. It is 0 for a length of 1, which broadcasts.
Shape strides_of(const Shape& shape);
// The shape to which NumPy would broadcast both.
Shape broadcast(const Shape& one, const Shape& other);
// With axes of length 1 put first.
Shape with_rank(Shape shape, std::size_t rank);

// Counts numbers against GASO_MAX_MODEL_WEIGHTS, before memory is taken for them.
class Budget {
 public:
  void spend(std::int64_t count);

 private:
  std::int64_t spent_ = 0;
};

// Halves are held as f32, and integers of every width as f64.
enum class Element : std::uint8_t { f32, f64, whole, boolean };

// Of one of ONNX's numbered data types.
Element element_of(std::int64_t data_type);

// Copies share their numbers.
class Array {
 public:
  using NumberAt = std::function<double(std::int64_t index)>;

  Array() = default;
  // Each number is rounded as `element` requires.
  Array(Budget& budget, Element element, Shape shape, const NumberAt& number_at);

  Element element() const { return element_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  double operator[](std::int64_t index) const {
    return element_ == Element::f32 ? (*singles_)[index] : (*doubles_)[index];
  }
  // These are cut off at 2^53, beyond which they only ever mean "to the end".
  std::vector<std::int64_t> wholes() const;

  // `shape` has the same count.
  Array reshaped(Shape shape) const;
  // The numbers at `first` plus each index times its stride.
  Array strided(Budget& budget, const Shape& shape, const Shape& strides,
                std::int64_t first = 0) const;
  Array expanded(Budget& budget, const Shape& shape) const;

 private:
  Element element_ = Element::f32;
  Shape shape_{0};
  std::int64_t size_ = 0;
  std::shared_ptr<const std::vector<float>> singles_;
  std::shared_ptr<const std::vector<double>> doubles_;
};

}  // namespace gaso::onnx

// Seeded random programs, chains and images for property tests.
#pragma once

#include <random>
#include <string>

#include "gaso/image.hpp"
#include "ir/builder.hpp"

namespace gaso::test {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  // Both ends included. The standard's distributions differ between libraries.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }
  // Often an awkward number: a zero, an infinity, a tie, the edge of a range.
  std::uint32_t bits(ir::Type type);

 private:
  std::mt19937 engine_;
};

// Operations that each extend a list of values, at first of `types`, and name their operands by
// their places in it. None shows the bits of a NaN, since those may differ between devices.
std::vector<ir::Node> random_steps(Random& random, std::vector<ir::Type> types, int count);
// Appends the steps' values to `values`.
void apply_steps(const std::vector<ir::Node>& steps, ir::Builder& builder, ir::Values& values);

struct RandomCase {
  Layout input;
  std::string chain;
};

// A chain of built-ins and expressions that is valid for the input.
RandomCase random_case(unsigned seed);

}  // namespace gaso::test

// Values as sums of other values, in real numbers: what a shader's author meant by a coordinate,
// before rounding. Image sizes count as the numbers that they are.
#pragma once

#include <algorithm>
#include <vector>

#include "ir/function.hpp"

namespace gaso::opt {

struct Term {
  ir::Id atom = ir::none;
  double factor = 1;
};

// constant + Σ factor · atom
struct LinearForm {
  std::vector<Term> terms;
  double constant = 0;

  bool is_constant() const { return terms.empty(); }
};

LinearForm operator*(LinearForm form, double factor);
LinearForm operator+(LinearForm a, const LinearForm& b);

// How far a value that reaches `span` may be moved: four roundings of a float, but never more
// than the 1/256 of a pixel that a GPU's samplers resolve.
inline double tolerance_for(double span) { return std::clamp(0x1p-22 * span, 0x1p-17, 0x1p-8); }

enum class Sums : std::uint8_t {
  exact,
  wrapping,  // Those of integers hold only modulo 2^32, and those of floats mean nothing.
};

// A form for each node. One that is no sum of others is its own atom.
std::vector<LinearForm> linear_forms(const ir::Function& function, Sums sums = Sums::exact);

}  // namespace gaso::opt

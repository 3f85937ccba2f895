// The passes over one stage. Each lives in the file of its name; optimize.cpp lists them in order.
#pragma once

#include <functional>

#include "ir/function.hpp"

namespace gaso::opt {

// The sizes that a stage is compiled for.
struct Geometry {
  std::array<int, 2> output;
  std::function<std::array<int, 2>(int image)> input;
};

// Runs every pass.
ir::Function optimize(ir::Function function, const Geometry& geometry);

}  // namespace gaso::opt

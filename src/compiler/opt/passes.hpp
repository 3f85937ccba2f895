// The passes over one stage. optimize.cpp runs those that every stage gets.
#pragma once

#include <functional>

#include "ir/builder.hpp"

namespace gaso::opt {

// The sizes that a stage is compiled for.
struct Geometry {
  std::array<int, 2> output;
  std::function<std::array<int, 2>(int image)> input;
};

// Replaces every `sample` by loads. Coordinates that miss a whole pixel, or a simple fraction of
// one, only by the rounding of floats are moved onto it: that is part of a shader's meaning.
ir::Function resolve_samples(ir::Function function, const Geometry& geometry);

// Copies a function with each long sum of products as one chain of FMAs. That changes last bits, as
// a graphics driver does, so `optimize` leaves it to the formats that allow it.
ir::Values regroup_sums(const ir::Function& function, ir::Builder& builder);

// These three are for stages that may give up their last bits, and are all in estimates.cpp.
// Makes an FMA of each product that is only added.
ir::Function contract_products(const ir::Function& function);
// For a GPU, with estimates in place of quotients and roots too.
ir::Function with_estimates(const ir::Function& function);
// For any device, with each estimate written out.
ir::Function without_estimates(const ir::Function& function);

// Runs the passes that every stage gets.
ir::Function optimize(ir::Function function, const Geometry& geometry);

}  // namespace gaso::opt

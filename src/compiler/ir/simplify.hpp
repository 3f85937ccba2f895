#pragma once

#include "ir/builder.hpp"

namespace gaso::ir {

// A cheaper or more regular value with exactly the bits of the pure `node`, if a rule finds one.
// Integer sums are kept as `terms + constant`, so that neighbouring pixels share the terms.
std::optional<Value> simplify(Builder& builder, const Node& node);

}  // namespace gaso::ir

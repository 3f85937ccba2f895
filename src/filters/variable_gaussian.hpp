#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// `gaussian` with a `$name` for sigma. Its radius is fixed, and each call passes the weights.
graph::Picture variable_gaussian(const Context& context, const graph::Picture& input,
                                 const Arguments& arguments);

}  // namespace gaso::filters

// Arguments as numbers that the host sees at each call.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// Number `index` of the `count` that an argument stands for. True is 1 and false is 0.
graph::Number number_of(const Literal& argument, int index = 0, int count = 1);

// Has each call check those of the filter's `$name`s that are single numbers, as parsing checks
// constants.
void check_ranges_at_each_call(const Filter& filter, graph::Graph& graph,
                               const Arguments& arguments);

}  // namespace gaso::filters

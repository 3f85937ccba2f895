// Arguments as numbers that the host sees at each call.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// Number `index` of the `count` that an argument stands for. True is 1 and false is 0.
graph::Number number_of(const Literal& argument, int index = 0, int count = 1);

// As that, for an argument that sets a size or a place. Its example is about `typical`.
graph::Number length_given(graph::Graph& graph, const Literal& argument, double typical);

// `complaint` says what is wrong with the operands' values, or is empty. If they are constants it
// is asked now, and its error marks the argument `culprit`.
void check_at_call(graph::Graph& graph, const Arguments& arguments, std::string_view culprit,
                   std::vector<graph::Number> operands,
                   const std::function<std::string(std::span<const double>)>& complaint);

// Has each call check those of the filter's `$name`s that are single numbers, as parsing checks
// constants.
void check_ranges_at_each_call(const Filter& filter, graph::Graph& graph,
                               const Arguments& arguments);

}  // namespace gaso::filters

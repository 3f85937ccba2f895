#pragma once

#include "filters/arguments.hpp"

namespace gaso::filters {

// Refuses levels that make no sense for an image of integers. They are most often meant as samples,
// from 0 to 255, and would give a flat white or black.
void check_levels(const Filter& filter, const Arguments& arguments, const Format& format);

}  // namespace gaso::filters

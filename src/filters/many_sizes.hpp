// Some filters work out a column from the image's width. As a constant, it lets loads be aligned
// but makes other code for each width.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// The version of `filter` that keeps such columns out of its code, or null if it has none.
const Filter* version_for_many_sizes(const Filter& filter);
// A constant, unless the arguments are for that version.
ir::Value column_of(ir::Builder& builder, const Arguments& arguments, int column);

}  // namespace gaso::filters

// Interpolation in tables of levels. What lies beyond a table gets its edge.
#pragma once

#include "filters/cube.hpp"
#include "ir/builder.hpp"

namespace gaso::filters {

// The entries are evenly spaced from level 0 to level 1.
ir::Value along_curve(ir::Value level, const std::vector<float>& entries);

// Gives levels, for red, green and blue as f32 on a scale where `top` is level 1.
ir::Values tetrahedral(const ir::Values& rgb, const ColourTable& cube, double top);

}  // namespace gaso::filters

// Interpolation in tables of levels. What lies beyond a table gets its edge.
#pragma once

#include "filters/cube.hpp"
#include "ir/builder.hpp"

namespace gaso::filters {

// The entries are evenly spaced from level 0 to level 1.
ir::Value along_curve(ir::Value level, const std::vector<float>& entries);

// A smooth function as a cubic for each of `pieces` in an octave, from `low` to `high`. All three
// are powers of two.
ir::Value along_cubics(ir::Value x, double low, double high, int pieces,
                       const std::function<ir::Value(ir::Value)>& function);

// Gives levels, for red, green and blue as f32 on a scale where `top` is level 1. If they are to be
// rounded to bytes, they may be off by a quarter of a step.
ir::Values tetrahedral(const ir::Values& rgb, const ColourTable& cube, double top,
                       bool for_bytes = false);

}  // namespace gaso::filters

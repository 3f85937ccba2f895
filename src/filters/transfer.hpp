// The curves between samples and light, on f32 levels.
#pragma once

#include "colour/space.hpp"
#include "filters/parameter.hpp"
#include "gaso/format.hpp"
#include "ir/builder.hpp"

namespace gaso::filters {

// PQ's level 1, in cd/m².
inline constexpr double pq_white = 10000;

// With the choices in the order of Transfer, from `first` on.
Parameter transfer_parameter(Transfer first, std::string_view otherwise);
using colour::transfer_of;

// For HLG, the light is the scene's. PQ is clamped to 0..1; the others go on above 1, and are
// mirrored below 0.
ir::Value to_light(ir::Value level, Transfer transfer);
ir::Value from_light(ir::Value light, Transfer transfer);

// Scales BT.2020's red, green and blue alike, so that their luminance is raised to the power
// `gamma`. That is what HLG's display makes of the scene's light, as a share of its peak. Alpha is
// left alone.
ir::Values hlg_displayed(ir::Values scene, double gamma);

// `to_light` of a stored sample.
ir::Value sample_to_light(ir::Value sample, SampleType type, Transfer transfer);

// The same for any curve. One without a name is clamped to 0..1.
ir::Value sample_to_light(ir::Value sample, SampleType type, const colour::Curve& curve);
ir::Value from_light(ir::Value light, const colour::Curve& curve);

}  // namespace gaso::filters

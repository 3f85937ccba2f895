// The size and format of what a shader, a user's kernel or a warp writes: the input's, unless it is
// told.
#pragma once

#include "filters/arguments.hpp"

namespace gaso::filters {

Parameter result_width_parameter();
Parameter result_height_parameter();
Parameter result_format_parameter(std::string_view help, void (*check)(const Literal&));

Layout result_layout(Layout input, const Arguments& arguments);

}  // namespace gaso::filters

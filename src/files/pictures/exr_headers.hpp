#pragma once

#include <string_view>

namespace gaso::pictures {

// OpenEXR takes memory for whatever a header claims before it looks for it in the file. This throws
// if the claims are false, or are past a limit.
void check_exr_headers(std::string_view file);

}  // namespace gaso::pictures

#pragma once

#include <string_view>

namespace gaso::media {

// Whether an OpenEXR file has every chunk that its table of offsets lists.
bool has_all_exr_chunks(std::string_view file);

}  // namespace gaso::media

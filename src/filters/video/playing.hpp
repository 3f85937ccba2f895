// A video or an animation as a filter's other image.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// Whether the file has several frames that follow each other in time.
bool names_a_video(const Folder& folder, const std::string& name);
// In a clip, the frame that it shows at each moment, upright; elsewhere, its first.
graph::Picture playing(const Context& context, const std::string& name);

}  // namespace gaso::filters

// The part of every generated kernel that only a GPU can run.
#pragma once

#include <string_view>

namespace gaso::gpu {

std::string_view device_functions();

}  // namespace gaso::gpu

#pragma once

#include <string>

#include "backend/gl/features.hpp"

namespace gaso::gl {

// The definitions of the functions that `code` calls, where GLSL's own differ from the IR's.
std::string functions_for(const std::string& code, const Features& features);

}  // namespace gaso::gl

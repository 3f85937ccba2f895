// What the driver can do. These start it, and throw if there is none.
#pragma once

#include <string>

#include "backend/gl/features.hpp"

namespace gaso::gl {

// The renderer and its version of OpenGL ES.
std::string describe_driver();
// Found once, partly by running shaders. GASO_GL_SHADERS, as `fragment` or `compute`, overrides
// the choice of the faster kind.
Features features_of_driver();

}  // namespace gaso::gl

// GL_EXT_spirv_intrinsics lets a shader write any SPIR-V, which glslang does not check.
#pragma once

#include <string_view>

#include "shader/source.hpp"

namespace gaso::shader {

// Rejects every use of it but a well-formed declaration of an integer dot product.
void check_intrinsics(std::string_view preprocessed, const Source& source);

}  // namespace gaso::shader

// GLSL as tokens. Both functions throw UsageError if there are too many to compile.
#pragma once

#include <string_view>
#include <vector>

namespace gaso::shader {

// Words and single marks, without comments and white space.
std::vector<std::string_view> tokens_of(std::string_view text);

// Counts them as macros would multiply them, without expanding any.
void check_expansion(std::string_view text);

}  // namespace gaso::shader

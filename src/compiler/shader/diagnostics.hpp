// glslang's log, as one message for the user.
#pragma once

#include <string>
#include <string_view>

#include "shader/source.hpp"

namespace gaso::shader {

struct Diagnostic {
  int line = 0;  // 0 if it concerns the shader as a whole.
  std::string message;
};

// Later errors mostly follow from the first.
Diagnostic first_error(std::string_view log);

// Throws a UsageError that also shows the line.
[[noreturn]] void report(const Source& source, const Diagnostic& error);

}  // namespace gaso::shader

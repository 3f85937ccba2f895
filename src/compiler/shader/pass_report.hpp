#pragma once

#include <string>

namespace gaso::shader {

// What became of one pass of an mpv shader.
struct PassReport {
  std::string place;  // Such as "up.glsl:14".
  std::string description;
  bool ran = false;
  std::string detail;  // Where it ran and what it made, or why it did not run.
};

}  // namespace gaso::shader

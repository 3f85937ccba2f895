#pragma once

#include <string>
#include <vector>

#include "lower/plan.hpp"

namespace gaso::gl {

// A kernel's tables lie one after another, in rows of this many entries.
inline constexpr int table_width = 2048;

// A kernel's pixel as GLSL. It uses `x`, `y`, `numbers`, `steps_left` if
// `counts_steps`, and `fetchN(x, y, plane)` for buffer N. Tables take the number of the result.
struct Statements {
  Statements(const lower::Kernel& kernel, bool counts_steps);

  std::string text;
  std::vector<std::string> samples;  // The stored bits of each channel, as expressions of uint.
};

}  // namespace gaso::gl

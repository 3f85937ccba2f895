// Older versions of glslang look for each constant among all that they have written, which takes
// seconds for the weights of a network. So those are written here instead.
#pragma once

#include <vector>

namespace glslang {
class TIntermediate;
}

namespace gaso::shader {

// The components of each constant, as SPIR-V holds them.
using TakenConstants = std::vector<std::vector<unsigned>>;

// If the tree's arithmetic has many constants, puts a marker in the place of each.
TakenConstants take_constants(const glslang::TIntermediate& tree);
// Turns the markers in that tree's SPIR-V into the constants again.
void restore_constants(std::vector<unsigned>& words, const TakenConstants& constants);

}  // namespace gaso::shader

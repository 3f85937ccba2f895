// GLSL to SPIR-V, by glslang.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "shader/source.hpp"

namespace gaso::shader {

struct Spirv {
  std::vector<std::uint32_t> words;  // Structured and unoptimised, with names and lines.
  // Has the global variables in the order of their declarations, which the words do not keep.
  std::vector<std::string> declared;
};

// Compiles a shader, or throws UsageError. On a hit in `cache`, glslang never starts.
Spirv compile_glsl(const Source& source, const DiskCache& cache);

}  // namespace gaso::shader

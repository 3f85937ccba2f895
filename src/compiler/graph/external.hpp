#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "image/layout.hpp"
#include "ir/function.hpp"

namespace gaso::graph {

// A user's CUDA kernel, which the compiler cannot see into. It reads one whole interleaved image
// and writes another.
struct External {
  struct Value {
    std::string name;
    std::vector<ir::Uniform> numbers;  // All f32.
    bool is_list = false;
  };

  std::filesystem::path file;
  std::string source;
  std::string kernel;
  std::vector<Value> values;
  Format input;
  Format output;
  Size block;  // In threads, of which there is one for each pixel of the output.
};

}  // namespace gaso::graph

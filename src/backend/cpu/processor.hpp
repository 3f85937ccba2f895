#pragma once

#include <string>

namespace gaso::cpu {

// What code is made for, in LLVM's terms.
struct Processor {
  std::string name;
  std::string features;
  int vector_bytes = 16;
  bool has_fma = true;

  static Processor host();
};

}  // namespace gaso::cpu

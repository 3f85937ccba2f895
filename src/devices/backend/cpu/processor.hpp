#pragma once

#include <string>

namespace gaso::cpu {

// What code is made for, in LLVM's terms.
struct Processor {
  std::string name;
  std::string features;
  int vector_bytes = 16;
  bool has_fma = true;
  bool has_permute = false;       // Of 32-bit lanes by a vector of indices, as AVX2 has.
  bool has_byte_permute = false;  // Of two vectors of 64 bytes, as AVX-512 VBMI has.

  static Processor host();
};

}  // namespace gaso::cpu

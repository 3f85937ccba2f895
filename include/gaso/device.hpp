#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gaso {

// Where a program runs, or where samples are.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda, gl };

  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  // OpenGL ES. Its pixels may differ from the others' by a level.
  static constexpr Device gl() { return {Kind::gl}; }
  // Reads "cpu", "cuda", "cuda:N" or "gl".
  static Device parse(std::string_view name);
  std::string name() const;
  // Where its programs' images are: gl works on host memory.
  constexpr Device memory() const { return kind == Kind::gl ? cpu() : *this; }

  bool operator==(const Device&) const = default;
};

}  // namespace gaso

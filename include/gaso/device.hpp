#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gaso {

// Where a program runs, or where samples are.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  // Reads "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view name);
  std::string name() const;

  bool operator==(const Device&) const = default;
};

}  // namespace gaso

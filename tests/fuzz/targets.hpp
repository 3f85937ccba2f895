// The parsers that are gaso's own, as functions of bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::test {

struct FuzzTarget {
  std::string_view name;
  void (*read)(std::string_view bytes);
  std::vector<std::string> (*examples)();  // Each is valid.

  // False if the bytes are refused with a message. Any other failure is thrown.
  bool accepts(std::string_view bytes) const;
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace gaso::test

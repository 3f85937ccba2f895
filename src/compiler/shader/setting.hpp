#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace gaso::shader {

// Something that a chain may set by name, with the value that it has.
struct Setting {
  enum class Kind : std::uint8_t { real, whole, boolean, choice };

  std::string name;
  Kind kind = Kind::real;
  std::vector<double> values;  // For a choice, its place among the choices.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices;
  bool may_vary = false;  // Whether it may be a `$name`.
};

}  // namespace gaso::shader

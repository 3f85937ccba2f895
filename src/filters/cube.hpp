// Colour tables in the .cube format.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace gaso::filters {

struct ColourTable {
  int size = 0;  // Entries along each axis: at least 2, or 0 if there is no table.
  // The red, green and blue levels of the first and the last entry along their axes.
  std::array<double, 3> low{0, 0, 0};
  std::array<double, 3> high{1, 1, 1};
  std::vector<float> colours;  // Three for each entry. Red's index changes fastest.
};

// With both, the curves come first and shape the cube's input.
struct Cube {
  ColourTable curves;
  ColourTable cube;
};

// `text` has LF line ends. Errors name `file` and the line.
Cube parse_cube(std::string_view text, std::string_view file);

}  // namespace gaso::filters

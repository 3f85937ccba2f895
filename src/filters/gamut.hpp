#pragma once

#include <array>

#include "gaso/format.hpp"

namespace gaso::filters {

// The rows that turn linear red, green and blue into BT.709's.
std::array<std::array<double, 3>, 3> to_bt709(Primaries primaries);

}  // namespace gaso::filters

#pragma once

#include <array>
#include <string_view>

namespace gaso::graph {

// A variable of two numbers: the time of a video's frame, and how long it lasts. Any call may give
// it, whether or not the graph uses it, and none has to.
inline constexpr std::string_view seconds_variable = "#seconds";
inline constexpr std::array<double, 2> default_seconds{0, 1.0 / 60};

}  // namespace gaso::graph

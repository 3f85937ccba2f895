// What a video tells the filters about each frame. Any call may give these variables, whether or
// not the graph uses them, and none has to.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "gaso/program.hpp"

namespace gaso::graph {

// Two numbers: the frame's time, and how long it lasts.
inline constexpr std::string_view seconds_variable = "#seconds";
inline constexpr std::array<double, 2> default_seconds{0, 1.0 / 60};

// 1 for a progressive frame in a stream that repeats fields by flags, and otherwise 0.
inline constexpr std::string_view film_variable = "#film";
inline constexpr std::array<double, 1> default_film{0};

// See gaso::Chance. A runner draws a fresh one for a call that gives none.
inline constexpr std::array<double, 4> default_chance{};

// Empty for any other name.
inline std::span<const double> default_of_frame_variable(std::string_view name) {
  if (name == Chance::variable) return default_chance;
  if (name == seconds_variable) return default_seconds;
  return name == film_variable ? default_film : std::span<const double>();
}

inline bool is_frame_variable(std::string_view name) {
  return !default_of_frame_variable(name).empty();
}

}  // namespace gaso::graph

#pragma once

#include <cstdint>

#include "image/layout.hpp"

namespace gaso {

// What an output can hold, and what it can say about its pixels. engine/fit.hpp does the rest.
struct Medium {
  enum class Timing : std::uint8_t {
    untimed,       // Pictures and arrays, which get each frame once.
    constant,      // Frames follow at one rate.
    milliseconds,  // Each frame has a time, in these.
    exact,
  };

  Format format;
  bool is_viewed = true;  // If not, it holds numbers for a program, which are never converted.
  bool holds_profile = false;
  bool holds_colour_tags = false;  // The transfer and the primaries.
  // If specified, readers take its YUV for this whatever it is.
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  bool is_linear = false;  // By definition.
  bool holds_pixel_aspect = false;
  bool holds_fields = true;
  bool holds_rotation = false;
  Size size_multiple{1, 1};
  Timing timing = Timing::untimed;
};

}  // namespace gaso

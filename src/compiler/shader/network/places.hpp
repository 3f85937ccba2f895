// Coordinates, as their values along a whole row or column. Comparing those tells what a read
// means, however its arithmetic is written.
#pragma once

#include <optional>
#include <span>

#include "ir/function.hpp"

namespace gaso::shader {

// A texture may hold several texels for each of a network's pixels. Along one axis, this is texel
// `pixel * period + index`.
struct Phase {
  int period = 1;
  int index = 0;

  auto operator<=>(const Phase&) const = default;
};

// Pixel `i` reads that phase of pixel `i + offset`, under `border`.
struct Neighbour {
  Phase phase;
  int offset = 0;
  ir::Border border = ir::Border::inside;
};

// `places` has a coordinate for each of `pixels`, or one for all, in a texture of `length`.
std::optional<Neighbour> neighbour_at(std::span<const std::uint32_t> places, int pixels,
                                      ir::Border border, int length);

}  // namespace gaso::shader

#pragma once

#include "filters/draws.hpp"

namespace gaso::filters {

// torchvision's affine map of a picture, from the input's pixels to the result's. Angles are in
// degrees.
struct Affine {
  double degrees = 0;  // Clockwise.
  std::array<double, 2> shift{};
  double scale = 1;
  std::array<double, 2> shear{};

  // Writes two rows of three. `centre` stays where it is, but for the shift.
  void write(std::array<double, 2> centre, std::span<double> matrix) const;
  void write(Size size, std::span<double> matrix) const {
    write(std::array{(size.width - 1) / 2.0, (size.height - 1) / 2.0}, matrix);
  }
};

// "method", "fill" and "border", of a filter that warps.
std::vector<Parameter> with_warp_parameters(std::vector<Parameter> own, std::string_view method);
// Applies warp_affine or warp_perspective with those.
graph::Picture warped(const Context& context, const graph::Picture& input,
                      const Arguments& arguments, std::span<const graph::Number> matrix);

}  // namespace gaso::filters

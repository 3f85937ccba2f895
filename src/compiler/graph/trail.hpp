// Where the pixels of a picture have come from. Masks, boxes and keypoints follow from that.
#pragma once

#include "graph/number.hpp"

namespace gaso::graph {

// Three rows of three, which act on (x, y, 1). The centres of pixels are at whole numbers.
using Homography = std::array<double, 9>;

inline Homography shifted_by(double x, double y) { return {1, 0, x, 0, 1, y, 0, 0, 1}; }
// Of applying `b` and then `a`.
Homography product(const Homography& a, const Homography& b);
// The inverse times the determinant.
Homography adjugate(const Homography& matrix);

// With `none`, a column comes from a column and a row from a row.
enum class Mixing : std::uint8_t { none, affine, perspective };

// From a result's pixels to its input's. The host works the matrix out from the operands.
struct WayBack {
  std::vector<Number> operands;
  std::function<Homography(std::span<const double>)> matrix_for;
  Mixing mixing = Mixing::none;
};

// What one geometric filter does.
struct Move {
  int stage = 0;                 // That it ends in.
  std::vector<Number> way_back;  // The nine entries.
  Mixing mixing = Mixing::none;
  Extent size;                       // Of its result.
  std::optional<ir::Border> border;  // Without one, what lies beyond the input is filled.
};

struct Trail {
  std::vector<Move> moves;
  std::string lost_at;  // The filter that moved pixels in a way that no matrix says, if one did.
  bool is_known = false;
};

}  // namespace gaso::graph

#include "filters/gamut.hpp"

namespace gaso::filters {
namespace {

struct Point {
  double x = 0;
  double y = 0;
};

using Triangle = std::array<Point, 3>;
using Shares = std::array<double, 3>;

constexpr Point d65{0.3127, 0.329};

// The chromaticities of red, green and blue.
Triangle corners_of(Primaries primaries) {
  switch (primaries) {
    case Primaries::bt601_525:
      return {{{0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}}};
    case Primaries::bt601_625:
      return {{{0.64, 0.33}, {0.29, 0.6}, {0.15, 0.06}}};
    case Primaries::bt2020:
      return {{{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}}};
    case Primaries::display_p3:
      return {{{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}};
    default:
      return {{{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}}};
  }
}

// How much of each corner, measured as X + Y + Z, mixes to one unit of the point.
Shares shares_of(Point point, const Triangle& corners) {
  const auto area = [](Point a, Point b, Point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  };
  Shares shares{};
  for (std::size_t i = 0; i < 3; ++i) {
    shares[i] = area(point, corners[(i + 1) % 3], corners[(i + 2) % 3]) /
                area(corners[0], corners[1], corners[2]);
  }
  return shares;
}

}  // namespace

std::array<std::array<double, 3>, 3> to_bt709(Primaries primaries) {
  const Triangle from = corners_of(primaries);
  const Triangle to = corners_of(Primaries::bt709);
  // Level 1 of a primary is its share of white.
  const Shares from_white = shares_of(d65, from);
  const Shares to_white = shares_of(d65, to);
  std::array<Shares, 3> rows{};
  for (std::size_t j = 0; j < 3; ++j) {
    const Shares shares = shares_of(from[j], to);
    for (std::size_t i = 0; i < 3; ++i) rows[i][j] = shares[i] * from_white[j] / to_white[i];
  }
  return rows;
}

}  // namespace gaso::filters

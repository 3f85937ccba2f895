#include "colour/space.hpp"

#include <algorithm>
#include <cmath>

#include "colour/profiles.hpp"

namespace gaso::colour {
namespace {

Rows inverse(const Rows& m) {
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int across) {
      return m[(row + down) % 3][(column + across) % 3];
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  const double determinant =
      m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
  Rows result{};
  for (int i = 0; i < 9; ++i) result[i / 3][i % 3] = cofactor(i % 3, i / 3) / determinant;
  return result;
}

Primaries primaries_of(const Tags& tags) {
  if (tags.primaries != Primaries::unspecified) return tags.primaries;
  return is_hdr(tags) ? Primaries::bt2020 : Primaries::bt709;
}

// Profiles round their numbers, and adapt them to D50 in slightly different ways.
bool have_equal_primaries(const Space& a, const Space& b) {
  const Rows rows = conversion(a, b);
  for (int i = 0; i < 9; ++i) {
    if (!(std::abs(rows[i / 3][i % 3] - (i % 4 == 0 ? 1 : 0)) < 0.003)) return false;
  }
  return true;
}

}  // namespace

Transfer transfer_of(const Tags& tags) {
  if (tags.transfer != Transfer::unspecified) return tags.transfer;
  return tags.matrix == Matrix::unspecified ? Transfer::srgb : Transfer::bt1886;
}

Transfer coding_of(const Tags& tags) {
  const bool was_curved = tags.former_transfer != Transfer::unspecified;
  return tags.transfer == Transfer::linear && was_curved ? tags.former_transfer : tags.transfer;
}

Chromaticities chromaticities_of(Primaries primaries) {
  constexpr std::array d65{0.3127, 0.329};
  switch (primaries) {
    case Primaries::bt601_525:
      return {{{0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}, d65}};
    case Primaries::bt601_625:
      return {{{0.64, 0.33}, {0.29, 0.6}, {0.15, 0.06}, d65}};
    case Primaries::bt2020:
      return {{{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}, d65}};
    case Primaries::display_p3:
      return {{{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, d65}};
    default:
      return {{{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}, d65}};
  }
}

Chromaticities chromaticities_of(const Tags& tags) {
  const std::optional<Space> space = space_of(tags);
  if (!tags.profile || !space) return chromaticities_of(primaries_of(tags));
  Chromaticities points{};
  for (std::size_t c = 0; c < points.size(); ++c) {
    std::array<double, 3> xyz{};
    std::ranges::transform(space->to_xyz, xyz.begin(), [&](const auto& row) {
      return c < 3 ? row[c] : row[0] + row[1] + row[2];
    });
    const double sum = xyz[0] + xyz[1] + xyz[2];
    points[c] = {xyz[0] / sum, xyz[1] / sum};
  }
  return points;
}

std::optional<Space> space_of(const Tags& tags) {
  Space space{.to_xyz = colorants_of(chromaticities_of(primaries_of(tags))).value()};
  space.curves.fill({transfer_of(tags)});
  if (!tags.profile) return space;
  if (read_profile(tags.profile, space) == ProfileKind::tables) return std::nullopt;
  if (tags.transfer != Transfer::unspecified) space.curves.fill({tags.transfer});
  return space;
}

Rows conversion(const Space& from, const Space& to) {
  const Rows back = inverse(to.to_xyz);
  Rows rows{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 9; ++j) rows[i][j / 3] += back[i][j % 3] * from.to_xyz[j % 3][j / 3];
    const double white = rows[i][0] + rows[i][1] + rows[i][2];
    for (double& weight : rows[i]) weight = std::abs(weight) < 1e-9 ? 0 : weight / white;
  }
  return rows;
}

Tags as_shown(Tags tags) {
  if (!tags.profile && tags.transfer == Transfer::unspecified) tags.transfer = Transfer::srgb;
  if (tags.transfer == Transfer::bt1886) tags.transfer = Transfer::srgb;
  if (primaries_of(tags) <= Primaries::bt709) tags.primaries = Primaries::bt709;
  return tags;
}

bool look_alike(const Tags& a, const Tags& b) {
  const Tags first = as_shown(a);
  const Tags second = as_shown(b);
  if ((is_hdr(a) || is_hdr(b)) && coding_of(a) != coding_of(b)) return false;
  if (first.profile == second.profile && first.transfer == second.transfer) {
    return first.profile || primaries_of(first) == primaries_of(second);
  }
  const std::optional<Space> one = space_of(first);
  const std::optional<Space> other = space_of(second);
  return one && other && one->curves == other->curves && have_equal_primaries(*one, *other);
}

bool is_like_srgb(const Tags& tags) { return look_alike(tags, {}); }

bool has_srgb_primaries(const Tags& tags) {
  return is_like_srgb(
      {.transfer = Transfer::srgb, .primaries = primaries_of(tags), .profile = tags.profile});
}

Tags with_colours_of(Tags tags, const Tags& model) {
  tags.transfer = model.transfer;
  tags.former_transfer = model.former_transfer;
  tags.primaries = model.primaries;
  tags.peak = model.peak;
  tags.profile = model.profile;
  return tags;
}

}  // namespace gaso::colour

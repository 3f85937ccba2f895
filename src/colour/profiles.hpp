// ICC profiles, through Little CMS.
#pragma once

#include <cstdint>

#include "colour/space.hpp"
#include "gaso/image.hpp"

namespace gaso::colour {

// By its header alone.
bool is_profile_for(std::string_view icc, bool gray);

enum class ProfileKind : std::uint8_t {
  unusable,  // Damaged, or for neither gray nor RGB.
  curves_and_matrix,
  tables,
};

// Changes `space` only for `curves_and_matrix`, and of a gray profile only its curves.
ProfileKind read_profile(const IccProfile& profile, Space& space);

// Space::to_xyz for these primaries, unless they span no triangle.
std::optional<Rows> colorants_of(const Chromaticities& chromaticities);

// With light as the level to the power `gamma`, or with sRGB's curve if that is 0. It is none if
// the numbers are absurd.
IccProfile make_profile(const Chromaticities& chromaticities, double gamma = 0);
// What a gray or RGB file must embed to look like an image with these tags: their own profile if it
// suits. It is none for HDR, which profiles cannot describe, and where none is needed.
IccProfile profile_for(const Tags& tags, bool gray);

// The results for a cube of `side` levels each way, in which red changes fastest. Neither is HDR.
std::vector<float> sample_conversion(const Tags& from, const Tags& to, int side);

// From four inks to sRGB. Returns false, and does nothing, unless `icc` is a profile for CMYK.
bool convert_inks(std::string_view icc, const ConstView& inks, const View& rgb);

}  // namespace gaso::colour

// What an image's tags say about its colours, as numbers that a kernel can compute with.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gaso/format.hpp"

namespace gaso::colour {

using Rows = std::array<std::array<double, 3>, 3>;

// The x and y of red, green, blue and white.
using Chromaticities = std::array<std::array<double, 2>, 4>;

// From a level to its light.
struct Curve {
  // A byte's level lies on every 16th.
  static constexpr int table_size = 255 * 16 + 1;

  Transfer named = Transfer::unspecified;
  std::vector<float> lights;  // If it has no name, for evenly spaced levels. They never fall.

  bool operator==(const Curve&) const = default;
};

struct Space {
  std::array<Curve, 3> curves;
  Rows to_xyz{};  // From the light of red, green and blue, adapted to D50 as in ICC profiles.
};

// The tag, or else BT.1886 for what is or was YUV and sRGB for the rest.
Transfer transfer_of(const Tags& tags);
// The curve that the samples have, or had before linearize.
Transfer coding_of(const Tags& tags);
inline bool is_hdr(const Tags& tags) { return coding_of(tags) >= Transfer::pq; }
Chromaticities chromaticities_of(Primaries primaries);
// Those of a profile are as it has adapted them to D50.
Chromaticities chromaticities_of(const Tags& tags);

// Empty if the profile maps colours by tables. One that is damaged counts as none.
std::optional<Space> space_of(const Tags& tags);
// From the light of one space to that of another. White stays white.
Rows conversion(const Space& from, const Space& to);

// Players show SDR video and sRGB pictures side by side, so this makes such video sRGB.
Tags as_shown(Tags tags);
// Whether a viewer that takes the picture for sRGB shows it about right, as it does SDR video.
bool is_like_srgb(const Tags& tags);
bool has_srgb_primaries(const Tags& tags);
// Whether equal samples stand for about the same colours in both.
bool look_alike(const Tags& a, const Tags& b);

// `tags`, with all that `model` says about the curve and the primaries.
Tags with_colours_of(Tags tags, const Tags& model);
inline bool says_the_same_of_colours(const Tags& a, const Tags& b) {
  return with_colours_of(a, b) == a;
}

inline Tags srgb_tags() { return {.transfer = Transfer::srgb, .primaries = Primaries::bt709}; }

}  // namespace gaso::colour

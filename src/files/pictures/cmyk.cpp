#include "pictures/cmyk.hpp"

#include <limits>
#include <utility>
#include "colour/profiles.hpp"

namespace gaso::pictures {
namespace {

template <class Sample>
void subtract_inks(const std::byte* from, std::byte* to, int width) {
  constexpr std::uint32_t full = std::numeric_limits<Sample>::max();
  const auto* inks = reinterpret_cast<const Sample*>(from);
  auto* rgb = reinterpret_cast<Sample*>(to);
  for (int x = 0; x < width; ++x, inks += 4) {
    for (int c = 0; c < 3; ++c) *rgb++ = ((full - inks[c]) * (full - inks[3]) + full / 2) / full;
  }
}

}  // namespace

void convert_cmyk(Decoded& decoded) {
  Layout layout = decoded.image.layout();
  layout.format.channels = Channels::rgb;
  Image rgb(layout);
  const bool by_profile = colour::convert_inks(decoded.metadata.icc, decoded.image, rgb);
  const auto subtract = layout.format.type == SampleType::u8 ? subtract_inks<std::uint8_t>
                                                             : subtract_inks<std::uint16_t>;
  for (int frame = 0; !by_profile && frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) {
      subtract(decoded.image.view().planes[0].row(y, frame), rgb.view().planes[0].row(y, frame),
               layout.width);
    }
  }
  decoded.image = std::move(rgb);
  decoded.metadata.icc.clear();
  decoded.left_out.emplace_back(
      by_profile ? "is CMYK, and is converted to sRGB by its profile"
                 : "is CMYK, and becomes RGB without a profile, so its colours are approximate");
}

}  // namespace gaso::pictures

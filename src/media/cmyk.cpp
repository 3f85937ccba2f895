#include "media/cmyk.hpp"

#include <lcms2.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

namespace gaso::media {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

// Null if the profile is missing, damaged or not for CMYK.
Transform transform_to_srgb(std::string_view icc, SampleType type) {
  const Profile inks(icc.empty() ? nullptr : cmsOpenProfileFromMem(icc.data(), icc.size()),
                     cmsCloseProfile);
  if (!inks) return {nullptr, cmsDeleteTransform};
  const Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const bool deep = type == SampleType::u16;
  // Paper becomes white and the darkest ink black, as in browsers and editors.
  return {cmsCreateTransform(inks.get(), deep ? TYPE_CMYK_16 : TYPE_CMYK_8, srgb.get(),
                             deep ? TYPE_RGB_16 : TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC,
                             cmsFLAGS_BLACKPOINTCOMPENSATION),
          cmsDeleteTransform};
}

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
  const Transform transform = transform_to_srgb(decoded.metadata.icc, layout.format.type);
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) {
      const std::byte* from = decoded.image.view().planes[0].row(y, frame);
      std::byte* to = rgb.view().planes[0].row(y, frame);
      if (transform) {
        cmsDoTransform(transform.get(), from, to, layout.width);
      } else if (layout.format.type == SampleType::u8) {
        subtract_inks<std::uint8_t>(from, to, layout.width);
      } else {
        subtract_inks<std::uint16_t>(from, to, layout.width);
      }
    }
  }
  decoded.image = std::move(rgb);
  decoded.metadata.icc.clear();
  decoded.notes.emplace_back(
      transform ? "is CMYK, and is converted to sRGB by its profile"
                : "is CMYK, and becomes RGB without a profile, so its colours are approximate");
}

}  // namespace gaso::media

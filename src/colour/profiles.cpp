#include "colour/profiles.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/error.hpp"

namespace gaso::colour {
namespace {

struct Release {
  void operator()(void* profile) const { cmsCloseProfile(profile); }
  void operator()(cmsToneCurve* curve) const { cmsFreeToneCurve(curve); }
  void operator()(cmsMLU* text) const { cmsMLUfree(text); }
};
using OpenProfile = std::unique_ptr<void, Release>;
using ToneCurve = std::unique_ptr<cmsToneCurve, Release>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

constexpr std::array colorant_tags{cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                   cmsSigBlueColorantTag};
constexpr std::array curve_tags{cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};

OpenProfile open_profile(std::string_view icc) {
  return OpenProfile(icc.empty() ? nullptr : cmsOpenProfileFromMem(icc.data(), icc.size()));
}

ToneCurve tone_curve(const Curve& curve) {
  constexpr std::array srgb{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  if (curve.named == Transfer::linear) return ToneCurve(cmsBuildGamma(nullptr, 1));
  if (curve.named == Transfer::bt1886) return ToneCurve(cmsBuildGamma(nullptr, 2.4));
  if (curve.lights.empty()) return ToneCurve(cmsBuildParametricToneCurve(nullptr, 4, srgb.data()));
  std::vector<cmsUInt16Number> table(curve.lights.size());
  std::ranges::transform(curve.lights, table.begin(),
                         [](float light) { return std::lround(light * 65535); });
  return ToneCurve(cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()));
}

// Whether the two differ by less than a byte's step everywhere.
bool follows(const cmsToneCurve* curve, Transfer named) {
  const ToneCurve model = tone_curve({named});
  for (int sample = 0; sample <= 255; sample += 5) {
    const auto at = [&](const cmsToneCurve* one, float offset) {
      return cmsEvalToneCurveFloat(one, (sample + offset) / 255);
    };
    const float step = at(model.get(), 0) - at(model.get(), sample == 0 ? 0.75F : -0.75F);
    if (!(std::abs(at(curve, 0) - at(model.get(), 0)) <= std::abs(step))) return false;
  }
  return true;
}

Curve read_curve(const cmsToneCurve* curve) {
  for (const Transfer named : {Transfer::srgb, Transfer::linear}) {
    if (follows(curve, named)) return {named};
  }
  Curve sampled{.lights = std::vector<float>(Curve::table_size)};
  float highest = 0;
  for (int i = 0; i < Curve::table_size; ++i) {
    const float light = cmsEvalToneCurveFloat(curve, i / (Curve::table_size - 1.0F));
    sampled.lights[i] = highest = std::min(std::max(highest, light), 1.0F);
  }
  return sampled;
}

std::optional<Rows> read_colorants(void* profile) {
  Rows rows{};
  for (std::size_t c = 0; c < 3; ++c) {
    const auto* xyz = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile, colorant_tags[c]));
    if (xyz == nullptr) return std::nullopt;
    rows[0][c] = xyz->X;
    rows[1][c] = xyz->Y;
    rows[2][c] = xyz->Z;
  }
  const Space space{.to_xyz = rows};
  return std::abs(conversion(space, space)[1][1] - 1) < 1e-3 ? std::optional(rows) : std::nullopt;
}

OpenProfile rgb_profile(const Chromaticities& points, std::array<cmsToneCurve*, 3> curves) {
  const auto point = [&](int index) { return cmsCIExyY{points[index][0], points[index][1], 1}; };
  const cmsCIExyY white = point(3);
  const cmsCIExyYTRIPLE primaries{point(0), point(1), point(2)};
  return OpenProfile(cmsCreateRGBProfile(&white, &primaries, curves[0] ? curves.data() : nullptr));
}

OpenProfile rgb_profile(const Space& space) {
  const std::array curves{tone_curve(space.curves[0]), tone_curve(space.curves[1]),
                          tone_curve(space.curves[2])};
  OpenProfile profile = rgb_profile(chromaticities_of(Primaries::bt709),
                                    {curves[0].get(), curves[1].get(), curves[2].get()});
  if (!profile) throw std::bad_alloc();
  cmsWriteTag(profile.get(), cmsSigChromaticityTag, nullptr);
  for (std::size_t c = 0; c < 3; ++c) {
    const cmsCIEXYZ xyz{space.to_xyz[0][c], space.to_xyz[1][c], space.to_xyz[2][c]};
    cmsWriteTag(profile.get(), colorant_tags[c], &xyz);
  }
  return profile;
}

OpenProfile rgb_profile(const Tags& tags) {
  const std::optional<Space> space = space_of(tags);
  return space ? rgb_profile(*space) : open_profile(tags.profile.bytes());
}

IccProfile saved(const OpenProfile& profile, const char* name) {
  if (!profile) return {};
  const std::unique_ptr<cmsMLU, Release> description(cmsMLUalloc(nullptr, 1));
  cmsMLUsetASCII(description.get(), "en", "US", name);
  cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, description.get());
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile.get(), nullptr, &size);
  std::string bytes(size, '\0');
  if (cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == 0) return {};
  // With a fixed date of creation, equal runs write equal files.
  bytes.replace(24, 12, "\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12);
  return IccProfile(std::move(bytes));
}

// The curve of the grays, for a gray file.
Curve neutral_curve(const Tags& tags) {
  if (const std::optional<Space> space = space_of(tags)) return space->curves[1];
  const OpenProfile linear = rgb_profile(Tags{.transfer = Transfer::linear});
  const Transform transform(cmsCreateTransform(rgb_profile(tags).get(), TYPE_RGB_FLT, linear.get(),
                                               TYPE_RGB_FLT, INTENT_PERCEPTUAL, 0),
                            cmsDeleteTransform);
  if (!transform) return {Transfer::srgb};
  Curve curve;
  for (int sample = 0; sample < 256; ++sample) {
    std::array<float, 3> rgb{};
    rgb.fill(sample / 255.0F);
    cmsDoTransform(transform.get(), rgb.data(), rgb.data(), 1);
    curve.lights.push_back(std::clamp(rgb[1], 0.0F, 1.0F));
  }
  return curve;
}

}  // namespace

bool is_profile_for(std::string_view icc, bool gray) {
  constexpr std::size_t space_at = 16;
  return icc.size() > space_at && icc.substr(space_at).starts_with(gray ? "GRAY" : "RGB ");
}

ProfileKind read_profile(const IccProfile& profile, Space& space) {
  const bool gray = is_profile_for(profile.bytes(), true);
  const OpenProfile opened = open_profile(profile.bytes());
  if (!opened || (!gray && !is_profile_for(profile.bytes(), false))) return ProfileKind::unusable;
  if (!gray && cmsIsCLUT(opened.get(), INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) != 0) {
    return ProfileKind::tables;
  }
  const std::optional<Rows> colorants = gray ? space.to_xyz : read_colorants(opened.get());
  if (!colorants) return ProfileKind::unusable;
  Space read{.to_xyz = *colorants};
  for (std::size_t c = 0; c < 3; ++c) {
    const void* curve = cmsReadTag(opened.get(), gray ? cmsSigGrayTRCTag : curve_tags[c]);
    if (curve == nullptr) return ProfileKind::unusable;
    read.curves[c] = read_curve(static_cast<const cmsToneCurve*>(curve));
  }
  space = std::move(read);
  return ProfileKind::curves_and_matrix;
}

std::optional<Rows> colorants_of(const Chromaticities& chromaticities) {
  const OpenProfile profile = rgb_profile(chromaticities, {});
  return profile ? read_colorants(profile.get()) : std::nullopt;
}

IccProfile make_profile(const Chromaticities& chromaticities, double gamma) {
  if (!colorants_of(chromaticities) || gamma > 100) return {};
  const ToneCurve curve =
      gamma > 0 ? ToneCurve(cmsBuildGamma(nullptr, gamma)) : tone_curve({Transfer::srgb});
  return saved(rgb_profile(chromaticities, {curve.get(), curve.get(), curve.get()}), "RGB");
}

IccProfile profile_for(const Tags& tags, bool gray) {
  if (tags.transfer == Transfer::unspecified && is_profile_for(tags.profile.bytes(), gray)) {
    return tags.profile;
  }
  if (tags.transfer >= Transfer::pq || is_like_srgb(tags)) return {};
  if (!gray) {
    const bool is_p3 = tags.primaries == Primaries::display_p3 && tags.transfer == Transfer::srgb;
    return saved(rgb_profile(tags), is_p3 ? "Display P3" : "RGB");
  }
  const Curve curve = neutral_curve(tags);
  if (curve.named == Transfer::srgb || curve.named == Transfer::bt1886) return {};
  return saved(OpenProfile(cmsCreateGrayProfile(cmsD50_xyY(), tone_curve(curve).get())), "Gray");
}

std::vector<float> sample_conversion(const Tags& from, const Tags& to, int side) {
  const Transform transform(
      cmsCreateTransform(rgb_profile(from).get(), TYPE_RGB_FLT, rgb_profile(to).get(), TYPE_RGB_FLT,
                         INTENT_PERCEPTUAL, 0),
      cmsDeleteTransform);
  if (!transform) fail("an ICC profile is damaged, or has no table for this direction");
  const int count = side * side * side;
  std::vector<float> colours;
  for (int i = 0; i < count; ++i) {
    for (const int step : {1, side, side * side}) {
      const int index = i / step % side;
      colours.push_back(index / (side - 1.0F));
    }
  }
  cmsDoTransform(transform.get(), colours.data(), colours.data(), count);
  return colours;
}

bool convert_inks(std::string_view icc, const ConstView& inks, const View& rgb) {
  const OpenProfile profile = open_profile(icc);
  if (!profile) return false;
  const OpenProfile srgb(cmsCreate_sRGBProfile());
  const Layout& layout = inks.layout;
  const bool deep = layout.format.type == SampleType::u16;
  // Paper becomes white and the darkest ink black, as in browsers and editors.
  const Transform transform(
      cmsCreateTransform(profile.get(), deep ? TYPE_CMYK_16 : TYPE_CMYK_8, srgb.get(),
                         deep ? TYPE_RGB_16 : TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC,
                         cmsFLAGS_BLACKPOINTCOMPENSATION),
      cmsDeleteTransform);
  if (!transform) return false;
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) {
      cmsDoTransform(transform.get(), inks.planes[0].row(y, frame), rgb.planes[0].row(y, frame),
                     layout.width);
    }
  }
  return true;
}

}  // namespace gaso::colour

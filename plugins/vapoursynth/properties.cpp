#include "properties.hpp"

#include <VSConstants4.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace gaso::vapoursynth {
namespace {

// Of the codes that share a tag, the first is written.
template <class Tag, std::size_t count>
struct Property {
  Tag read(const VSMap* properties, const VSAPI& api) const {
    int missing = 0;
    const std::int64_t code = api.mapGetInt(properties, name, 0, &missing);
    for (const auto& [known, tag] : codes) {
      if (missing == 0 && known == code) return tag;
    }
    return {};
  }

  void write(Tag tag, VSMap* properties, const VSAPI& api) const {
    const auto found = std::ranges::find(codes, tag, &std::pair<int, Tag>::second);
    found == codes.end() ? api.mapDeleteKey(properties, name)
                         : api.mapSetInt(properties, name, found->first, maReplace);
  }

  const char* name;
  std::array<std::pair<int, Tag>, count> codes;
};

constexpr Property<Matrix, 4> matrix{"_Matrix",
                                     {{{VSC_MATRIX_BT709, Matrix::bt709},
                                       {VSC_MATRIX_ST170_M, Matrix::bt601},
                                       {VSC_MATRIX_BT470_BG, Matrix::bt601},
                                       {VSC_MATRIX_BT2020_NCL, Matrix::bt2020}}}};
// For a plug-in of API 4.0, the core keeps this and its successor `_Range` in step.
constexpr Property<Range, 2> range{
    "_ColorRange", {{{VSC_RANGE_FULL, Range::full}, {VSC_RANGE_LIMITED, Range::limited}}}};
constexpr Property<Siting, 6> siting{"_ChromaLocation",
                                     {{{VSC_CHROMA_LEFT, Siting::left},
                                       {VSC_CHROMA_CENTER, Siting::center},
                                       {VSC_CHROMA_TOP_LEFT, Siting::top_left},
                                       {VSC_CHROMA_TOP, Siting::top},
                                       {VSC_CHROMA_BOTTOM_LEFT, Siting::bottom_left},
                                       {VSC_CHROMA_BOTTOM, Siting::bottom}}}};
constexpr Property<Transfer, 8> transfer{"_Transfer",
                                         {{{VSC_TRANSFER_BT709, Transfer::bt1886},
                                           {VSC_TRANSFER_BT601, Transfer::bt1886},
                                           {VSC_TRANSFER_BT2020_10, Transfer::bt1886},
                                           {VSC_TRANSFER_BT2020_12, Transfer::bt1886},
                                           {VSC_TRANSFER_LINEAR, Transfer::linear},
                                           {VSC_TRANSFER_IEC_61966_2_1, Transfer::srgb},
                                           {VSC_TRANSFER_ST2084, Transfer::pq},
                                           {VSC_TRANSFER_ARIB_B67, Transfer::hlg}}}};
constexpr Property<Primaries, 6> primaries{"_Primaries",
                                           {{{VSC_PRIMARIES_BT709, Primaries::bt709},
                                             {VSC_PRIMARIES_ST170_M, Primaries::bt601_525},
                                             {VSC_PRIMARIES_ST240_M, Primaries::bt601_525},
                                             {VSC_PRIMARIES_BT470_BG, Primaries::bt601_625},
                                             {VSC_PRIMARIES_BT2020, Primaries::bt2020},
                                             {VSC_PRIMARIES_ST432_1, Primaries::display_p3}}}};
constexpr Property<FieldOrder, 3> fields{"_FieldBased",
                                         {{{VSC_FIELD_PROGRESSIVE, FieldOrder::progressive},
                                           {VSC_FIELD_TOP, FieldOrder::top_first},
                                           {VSC_FIELD_BOTTOM, FieldOrder::bottom_first}}}};

// Source filters give some of these as integers, and some as floats.
double number_of(const char* name, const VSMap* properties, const VSAPI& api) {
  int missing = 0;
  return api.mapGetType(properties, name) == ptInt
             ? static_cast<double>(api.mapGetInt(properties, name, 0, &missing))
             : api.mapGetFloat(properties, name, 0, &missing);
}

constexpr std::array light_properties{"ContentLightLevelMax",        "MasteringDisplayMaxLuminance",
                                      "ContentLightLevelAverage",    "MasteringDisplayMinLuminance",
                                      "MasteringDisplayPrimariesX",  "MasteringDisplayPrimariesY",
                                      "MasteringDisplayWhitePointX", "MasteringDisplayWhitePointY"};

}  // namespace

Tags tags_from(const VSMap* properties, const Format& format, const VSAPI& api) {
  Tags tags{.transfer = transfer.read(properties, api),
            .primaries = primaries.read(properties, api),
            .field_order = fields.read(properties, api),
            .stretches_pixels = true};
  if (format.is_yuv()) {
    tags.matrix = matrix.read(properties, api);
    tags.range = format.type == SampleType::f32 ? Range::full : range.read(properties, api);
    tags.siting = siting.read(properties, api);
  }
  const double content_peak = number_of(light_properties[0], properties, api);
  tags.peak = static_cast<float>(
      content_peak > 0 ? content_peak : number_of(light_properties[1], properties, api));
  int missing = 0;
  const Rational aspect{api.mapGetIntSaturated(properties, "_SARNum", 0, &missing),
                        api.mapGetIntSaturated(properties, "_SARDen", 0, &missing)};
  if (aspect.num > 0 && aspect.den > 0) tags.pixel_aspect = aspect;
  return tags;
}

void write_tags(const Layout& input, const Layout& result, VSMap* properties, const VSAPI& api) {
  const Tags &before = input.tags, &after = result.tags;
  if (result.format.is_yuv()) {
    int missing = 0;
    const std::int64_t code = api.mapGetInt(properties, matrix.name, 0, &missing);
    // A guess is written down, since a new size could change the next filter's.
    const bool is_unnamed =
        missing != 0 || code == VSC_MATRIX_UNSPECIFIED || code == VSC_MATRIX_RGB;
    if (is_unnamed || (before.matrix != Matrix::unspecified && before.matrix != after.matrix))
      matrix.write(after.matrix, properties, api);
    range.write(after.range, properties, api);
    siting.write(after.siting, properties, api);
  } else if (input.format.channels != result.format.channels) {
    const bool is_gray = result.format.channels == Channels::gray;
    api.mapSetInt(properties, matrix.name, is_gray ? VSC_MATRIX_UNSPECIFIED : VSC_MATRIX_RGB,
                  maReplace);
    range.write(Range::full, properties, api);
    api.mapDeleteKey(properties, siting.name);
  }
  if (after.transfer != before.transfer) transfer.write(after.transfer, properties, api);
  if (after.primaries != before.primaries) primaries.write(after.primaries, properties, api);
  if (after.transfer != before.transfer || after.primaries != before.primaries) {
    for (const char* name : light_properties) api.mapDeleteKey(properties, name);
  }
  if (after.field_order != before.field_order) fields.write(after.field_order, properties, api);
  if (after.pixel_aspect != before.pixel_aspect) {
    const Rational aspect = after.pixel_aspect.num == 0 ? Rational{1, 1} : after.pixel_aspect;
    api.mapSetInt(properties, "_SARNum", aspect.num, maReplace);
    api.mapSetInt(properties, "_SARDen", aspect.den, maReplace);
  }
}

}  // namespace gaso::vapoursynth

#include "colours.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

// Of several rows with one of gaso's values, the first is written.
constexpr auto matrices = std::to_array<std::pair<Matrix, AVColorSpace>>({
    {Matrix::unspecified, AVCOL_SPC_UNSPECIFIED},
    {Matrix::bt601, AVCOL_SPC_SMPTE170M},
    {Matrix::bt601, AVCOL_SPC_BT470BG},
    {Matrix::bt709, AVCOL_SPC_BT709},
    {Matrix::bt2020, AVCOL_SPC_BT2020_NCL},
});
constexpr auto ranges = std::to_array<std::pair<Range, AVColorRange>>({
    {Range::unspecified, AVCOL_RANGE_UNSPECIFIED},
    {Range::limited, AVCOL_RANGE_MPEG},
    {Range::full, AVCOL_RANGE_JPEG},
});
constexpr auto sitings = std::to_array<std::pair<Siting, AVChromaLocation>>({
    {Siting::left, AVCHROMA_LOC_LEFT},
    {Siting::center, AVCHROMA_LOC_CENTER},
    {Siting::top_left, AVCHROMA_LOC_TOPLEFT},
    {Siting::top, AVCHROMA_LOC_TOP},
    {Siting::bottom_left, AVCHROMA_LOC_BOTTOMLEFT},
    {Siting::bottom, AVCHROMA_LOC_BOTTOM},
});
constexpr auto transfers = std::to_array<std::pair<Transfer, AVColorTransferCharacteristic>>({
    {Transfer::unspecified, AVCOL_TRC_UNSPECIFIED},
    {Transfer::linear, AVCOL_TRC_LINEAR},
    {Transfer::srgb, AVCOL_TRC_IEC61966_2_1},
    {Transfer::bt1886, AVCOL_TRC_BT709},
    {Transfer::bt1886, AVCOL_TRC_SMPTE170M},
    {Transfer::bt1886, AVCOL_TRC_BT2020_10},
    {Transfer::bt1886, AVCOL_TRC_BT2020_12},
    {Transfer::pq, AVCOL_TRC_SMPTE2084},
    {Transfer::hlg, AVCOL_TRC_ARIB_STD_B67},
});
constexpr auto primaries = std::to_array<std::pair<Primaries, AVColorPrimaries>>({
    {Primaries::unspecified, AVCOL_PRI_UNSPECIFIED},
    {Primaries::bt601_525, AVCOL_PRI_SMPTE170M},
    {Primaries::bt601_525, AVCOL_PRI_SMPTE240M},
    {Primaries::bt601_625, AVCOL_PRI_BT470BG},
    {Primaries::bt709, AVCOL_PRI_BT709},
    {Primaries::bt2020, AVCOL_PRI_BT2020},
    {Primaries::display_p3, AVCOL_PRI_SMPTE432},
});

// What is not in the table counts as its first row.
template <class Ours, class Theirs, std::size_t Rows>
Ours read(const std::array<std::pair<Ours, Theirs>, Rows>& table, Theirs theirs) {
  const auto row = std::ranges::find(table, theirs, &std::pair<Ours, Theirs>::second);
  return (row != table.end() ? *row : table.front()).first;
}

template <class Ours, class Theirs, std::size_t Rows>
Theirs written(const std::array<std::pair<Ours, Theirs>, Rows>& table, Ours ours,
               const AVFrame* source, Theirs AVFrame::* field) {
  if (source != nullptr && read(table, source->*field) == ours) return source->*field;
  const auto row = std::ranges::find(table, ours, &std::pair<Ours, Theirs>::first);
  return (row != table.end() ? *row : table.front()).second;
}

template <class Record>
const Record* find_record(const std::vector<SideData>& side_data, AVPacketSideDataType type) {
  const auto found = std::ranges::find(side_data, type, &SideData::type);
  return found == side_data.end() || found->bytes.size() < sizeof(Record) ? nullptr
                                                                          : &found->as<Record>();
}

const AVMasteringDisplayMetadata* display_in(const std::vector<SideData>& side_data) {
  return find_record<AVMasteringDisplayMetadata>(side_data, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
}

const AVContentLightMetadata* levels_in(const std::vector<SideData>& side_data) {
  return find_record<AVContentLightMetadata>(side_data, AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
}

}  // namespace

Tags tags_of(const AVFrame& frame, AVPixelFormat pixels) {
  const Format format = nearest_format(pixels);
  Tags tags{.transfer = read(transfers, frame.color_trc),
            .primaries = read(primaries, frame.color_primaries),
            .field_order = field_order_of(frame)};
  if (format.has_alpha()) tags.alpha = Alpha::straight;
  if (format.channels == Channels::gray) tags.range = read(ranges, frame.color_range);
  if (!format.is_yuv()) return tags;
  tags.matrix = read(matrices, frame.colorspace);
  tags.range = is_jpeg_yuv(pixels) ? Range::full : read(ranges, frame.color_range);
  tags.siting = read(sitings, frame.chroma_location);
  return tags;
}

void set_tags(AVFrame& frame, const Tags& tags, const AVFrame* source) {
  const auto pixels = static_cast<AVPixelFormat>(frame.format);
  frame.color_trc = written(transfers, tags.transfer, source, &AVFrame::color_trc);
  frame.color_primaries = written(primaries, tags.primaries, source, &AVFrame::color_primaries);
  set_field_order(frame, tags.field_order);
  if (source != nullptr && source->colorspace == AVCOL_SPC_RGB) source = nullptr;
  frame.colorspace =
      is_rgb(pixels) ? AVCOL_SPC_RGB : written(matrices, tags.matrix, source, &AVFrame::colorspace);
  frame.color_range = is_rgb(pixels) || is_jpeg_yuv(pixels)
                          ? AVCOL_RANGE_JPEG
                          : written(ranges, tags.range, source, &AVFrame::color_range);
  frame.chroma_location = av_pix_fmt_desc_get(pixels)->log2_chroma_w == 0
                              ? AVCHROMA_LOC_UNSPECIFIED
                              : written(sitings, tags.siting, source, &AVFrame::chroma_location);
}

std::vector<SideData> side_data_of(const AVStream& stream, const AVFrame& first) {
  constexpr auto alike = std::to_array<std::pair<AVFrameSideDataType, AVPacketSideDataType>>({
      {AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA},
      {AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL},
      {AV_FRAME_DATA_DISPLAYMATRIX, AV_PKT_DATA_DISPLAYMATRIX},
      {AV_FRAME_DATA_ICC_PROFILE, AV_PKT_DATA_ICC_PROFILE},
  });
  std::vector<SideData> list = side_data_of(stream);
  for (const auto& [in_frame, in_stream] : alike) {
    const AVFrameSideData* data = av_frame_get_side_data(&first, in_frame);
    if (data == nullptr || std::ranges::count(list, in_stream, &SideData::type) > 0) continue;
    list.push_back({in_stream, {data->data, data->size}});
  }
  return list;
}

bool describes_light(AVPacketSideDataType type) {
  return type == AV_PKT_DATA_MASTERING_DISPLAY_METADATA ||
         type == AV_PKT_DATA_CONTENT_LIGHT_LEVEL || type == AV_PKT_DATA_ICC_PROFILE;
}

float peak_of(const std::vector<SideData>& side_data) {
  const AVContentLightMetadata* levels = levels_in(side_data);
  if (levels != nullptr && levels->MaxCLL > 0) return static_cast<float>(levels->MaxCLL);
  const AVMasteringDisplayMetadata* display = display_in(side_data);
  if (display == nullptr || display->has_luminance == 0) return 0;
  return static_cast<float>(av_q2d(display->max_luminance));
}

std::string light_parameters(const std::vector<SideData>& side_data, bool x265) {
  std::string text;
  const AVMasteringDisplayMetadata* display = display_in(side_data);
  if (display != nullptr && display->has_primaries != 0 && display->has_luminance != 0) {
    const auto pair = [](AVRational a, AVRational b, double units) {
      return fmt::format("({},{})", std::llround(av_q2d(a) * units),
                         std::llround(av_q2d(b) * units));
    };
    const auto point = [&](const AVRational* xy) { return pair(xy[0], xy[1], 50000); };
    text = fmt::format(":{}=G{}B{}R{}WP{}L{}", x265 ? "master-display" : "mastering-display",
                       point(display->display_primaries[1]), point(display->display_primaries[2]),
                       point(display->display_primaries[0]), point(display->white_point),
                       pair(display->max_luminance, display->min_luminance, 10000));
  }
  if (const AVContentLightMetadata* levels = levels_in(side_data)) {
    text += fmt::format(":{}={},{}", x265 ? "max-cll" : "cll", levels->MaxCLL, levels->MaxFALL);
  }
  return text;
}

}  // namespace gaso::ffmpeg

#include "formats.hpp"

#include <array>
#include <span>
#include <stdexcept>
#include <string>

namespace gaso::vapoursynth {
namespace {

constexpr float neutral_code = 128;

void scale_plane(VSFrame* frame, int plane, float scale, float offset, const VSAPI& api) {
  std::uint8_t* row = api.getWritePtr(frame, plane);
  for (int y = api.getFrameHeight(frame, plane); y > 0; --y, row += api.getStride(frame, plane)) {
    for (float& sample : std::span(reinterpret_cast<float*>(row), api.getFrameWidth(frame, plane)))
      sample = sample * scale + offset;
  }
}

}  // namespace

Format format_from(const VSVideoFormat& format, const VSAPI& api) {
  const bool is_yuv = format.colorFamily == cfYUV;
  const bool is_float = format.sampleType == stFloat;
  const int bits = format.bitsPerSample;
  const bool has_depth = is_float
                             ? bits == 32 || !is_yuv
                             : bits == 8 || bits == 16 || (is_yuv && (bits == 10 || bits == 12));
  if (!has_depth || format.subSamplingW > 1 || format.subSamplingH > format.subSamplingW) {
    std::array<char, 32> name{};
    api.getVideoFormatName(&format, name.data());
    throw std::runtime_error(
        std::string("it cannot take ") + name.data() +
        "; convert the clip to 8, 16 or 32 bits, and to 4:4:4, 4:2:2 or 4:2:0 if it is YUV");
  }
  constexpr std::array subsampled{Channels::yuv444, Channels::yuv422, Channels::yuv420};
  const bool is_gray = format.colorFamily == cfGray;
  return {is_yuv ? subsampled.at(format.subSamplingW + format.subSamplingH)
                 : (is_gray ? Channels::gray : Channels::rgb),
          is_float ? (bits == 16 ? SampleType::f16 : SampleType::f32)
                   : (bits == 8 ? SampleType::u8 : SampleType::u16),
          is_gray ? Packing::interleaved : Packing::planar, bits == 10 || bits == 12 ? bits : 0};
}

VSVideoFormat format_for(const Layout& layout, VSCore* core, const VSAPI& api) {
  const Format& format = layout.format;
  const int across = format.channels > Channels::yuv444 ? 1 : 0,
            down = format.channels == Channels::yuv420 ? 1 : 0;
  if ((layout.width & across) != 0 || (layout.height & down) != 0) {
    throw std::runtime_error("the chain ends in subsampled YUV of " + std::to_string(layout.width) +
                             'x' + std::to_string(layout.height) +
                             ", which VapourSynth holds only with even sides");
  }
  const int whole_bits =
      format.type == SampleType::u8 ? 8 : (format.type == SampleType::f32 ? 32 : 16);
  VSVideoFormat result{};
  api.queryVideoFormat(
      &result, format.is_yuv() ? cfYUV : (format.channels == Channels::gray ? cfGray : cfRGB),
      format.type >= SampleType::f16 ? stFloat : stInteger,
      format.depth != 0 ? format.depth : whole_bits, across, down, core);
  return result;
}

ConstView view_to_read(const VSFrame* frame, const Layout& layout, const VSAPI& api) {
  ConstView view{layout};
  for (int plane = 0; plane < api.getVideoFrameFormat(frame)->numPlanes; ++plane)
    view.planes[plane] = {reinterpret_cast<const std::byte*>(api.getReadPtr(frame, plane)),
                          api.getStride(frame, plane)};
  return view;
}

View view_to_write(VSFrame* frame, const Layout& layout, const VSAPI& api) {
  View view{layout};
  for (int plane = 0; plane < api.getVideoFrameFormat(frame)->numPlanes; ++plane)
    view.planes[plane] = {reinterpret_cast<std::byte*>(api.getWritePtr(frame, plane)),
                          api.getStride(frame, plane)};
  return view;
}

void levels_to_codes(VSFrame* frame, const VSAPI& api) {
  for (const int plane : {1, 2}) scale_plane(frame, plane, 1, neutral_code / 255, api);
}

void codes_to_levels(VSFrame* frame, Range range, const VSAPI& api) {
  const bool is_full = range == Range::full;
  if (!is_full) scale_plane(frame, 0, 255.0F / 219, -16.0F / 219, api);
  const float span = is_full ? 255 : 224;
  for (const int plane : {1, 2}) scale_plane(frame, plane, 255 / span, -neutral_code / span, api);
}

}  // namespace gaso::vapoursynth

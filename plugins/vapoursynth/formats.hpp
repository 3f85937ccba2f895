// Between VapourSynth's formats and frames, and gaso's.
#pragma once

#include <VapourSynth4.h>

#include "gaso/image.hpp"

namespace gaso::vapoursynth {

// These throw for a format that the other side lacks.
Format format_from(const VSVideoFormat& format, const VSAPI& api);
VSVideoFormat format_for(const Layout& layout, VSCore* core, const VSAPI& api);

ConstView view_to_read(const VSFrame* frame, const Layout& layout, const VSAPI& api);
View view_to_write(VSFrame* frame, const Layout& layout, const VSAPI& api);

// In float YUV, VapourSynth has levels with neutral chroma at 0, and gaso has 8-bit codes over 255.
inline bool is_float_yuv(const Format& format) {
  return format.is_yuv() && format.type == SampleType::f32;
}
// These change the samples in place. The first gives full range.
void levels_to_codes(VSFrame* frame, const VSAPI& api);
void codes_to_levels(VSFrame* frame, Range range, const VSAPI& api);

}  // namespace gaso::vapoursynth

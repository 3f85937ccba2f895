// Between the properties of a frame, and gaso's tags.
#pragma once

#include <VapourSynth4.h>

#include "gaso/format.hpp"

namespace gaso::vapoursynth {

Tags tags_from(const VSMap* properties, const Format& format, const VSAPI& api);
// The properties start as those of the input. What the chain has not changed stays as it is, even
// where gaso has no name for it.
void write_tags(const Layout& input, const Layout& result, VSMap* properties, const VSAPI& api);

}  // namespace gaso::vapoursynth

#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// libpng can only compress with zlib, which takes several times as long as libdeflate.
void encode_png(const ConstView& image, OutputFile& file, const Encoding& encoding);

}  // namespace gaso::pictures

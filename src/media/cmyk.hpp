#pragma once

#include "media/codec.hpp"

namespace gaso::media {

// Turns an image whose four channels are amounts of ink into RGB, by its profile if it has one.
void convert_cmyk(Decoded& decoded);

}  // namespace gaso::media

#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// Turns an image whose four channels are amounts of ink into RGB, by its profile if it has one.
void convert_cmyk(Decoded& decoded);

}  // namespace gaso::pictures

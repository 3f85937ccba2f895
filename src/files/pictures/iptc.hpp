// IPTC's records of captions, keywords and rights, and the blocks in which Photoshop keeps them.
#pragma once

#include "pictures/codec.hpp"
#include "pictures/xmp.hpp"

namespace gaso::pictures {

// Returns whether there was any.
bool remove_iptc_places(std::string& iptc);
void remove_iptc_previews(std::string& iptc);
// As the properties that stand for them.
void add_iptc(Xmp& xmp, std::string_view iptc);

void read_photoshop_blocks(std::string_view blocks, Decoded& decoded);
std::string photoshop_block_of(std::string_view iptc);

}  // namespace gaso::pictures

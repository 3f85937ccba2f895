#pragma once

#include <cstdio>
#include <string_view>

// This needs <cstdio> before it.
#include <jpeglib.h>

namespace gaso::pictures {

// Tells the two reasons for bytes to be left over when a sequential Huffman scan has given all its
// pixels. If damage made the decoder lose step, they are the scan's real last blocks, and end
// exactly where `file` does. Stray bytes hardly ever do. `file` is cut before the marker after the
// scan.
bool ends_with_whole_blocks(const jpeg_decompress_struct& jpeg, std::string_view file);

}  // namespace gaso::pictures

// What a PNG file holds beside its samples.
#pragma once

#include <string>
#include <string_view>

#include "pictures/codec.hpp"

namespace gaso::pictures {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

// With its length and checksum.
std::string png_chunk(std::string_view name, std::string_view data);

// Fills in the metadata, the colour tags and the notes. The checksums have been checked.
void read_png_metadata(std::string_view file, Decoded& decoded);
// The chunks that go between the header and the samples.
std::string png_metadata_chunks(const Metadata::Content& metadata, const Tags& tags);

}  // namespace gaso::pictures

// What a JPEG file holds beside its samples.
#pragma once

#include <cstdio>

// This needs <cstdio> before it.
#include <jpeglib.h>

#include "pictures/codec.hpp"

namespace gaso::pictures {

// A marker holds 65533 bytes, less its label, and a profile may take 255 markers.
inline constexpr MetadataRoom jpeg_room{
    .icc = std::size_t{255} * 65519, .exif = 65527, .xmp = 65504, .iptc = 65506, .texts = true};

// Before the header is read.
void keep_jpeg_markers(jpeg_decompress_struct& jpeg);
// After it. Empty if there is none.
std::string jpeg_exif(const jpeg_decompress_struct& jpeg);
// After it too. Fills in the metadata and the notes. Returns how many bytes of further pictures the
// file says that it has after its first.
std::size_t read_jpeg_metadata(const jpeg_decompress_struct& jpeg, Decoded& decoded);
// Starts compressing, and writes the metadata.
void start_jpeg(jpeg_compress_struct& jpeg, const Metadata::Content& metadata);

}  // namespace gaso::pictures

// EXIF data, from its TIFF header on. What is damaged in it is ignored, as viewers ignore it.
#pragma once

#include <string>
#include <string_view>

namespace gaso::media {

// Without the label that some writers put first; empty if it is not EXIF data.
std::string exif_in(std::string_view bytes);
// From 1, upright, to 8.
int exif_orientation(std::string_view exif);

// These move nothing, since makers' notes hold offsets that only their makers understand.
void set_exif_upright(std::string& exif);
void set_exif_size(std::string& exif, int width, int height);
// Says whether there was one.
bool remove_exif_thumbnail(std::string& exif);

// A TIFF file keeps its EXIF among the fields of its first page. Neither of these takes BigTIFF.
std::string exif_of_tiff(std::string_view file);
// The file must be little-endian.
void add_exif_to_tiff(std::string& file, std::string_view exif);

}  // namespace gaso::media

// EXIF data, from its TIFF header on. What is damaged in it is ignored, as viewers ignore it.
#pragma once

#include <string>
#include <string_view>

namespace gaso::pictures {

// Without the label that some writers put first; empty if it is not EXIF data.
std::string exif_in(std::string_view bytes);
// From 1, upright, to 8.
int exif_orientation(std::string_view exif);

// These move nothing, since makers' notes hold offsets that only their makers understand.
void set_exif_upright(std::string& exif);
void set_exif_size(std::string& exif, int width, int height);
void set_exif_colour_space(std::string& exif, bool is_srgb);
// The thumbnail, and any JPEG picture elsewhere, as in a maker's note.
void remove_exif_previews(std::string& exif);

// Writes it anew without the place, the serial numbers and the maker's note, which may hold both.
// Returns whether there was any.
bool remove_private_exif(std::string& exif);

// Cameras say this here, and embed no profile.
bool exif_says_adobe_rgb(std::string_view exif);

// A TIFF file keeps its EXIF among the fields of its first page.
std::string exif_of_tiff(std::string_view file);
bool is_carried_as_exif(int tag);
// The file must be little-endian, and not a BigTIFF.
void add_to_tiff(std::string& file, std::string_view exif, std::string_view iptc);

}  // namespace gaso::pictures

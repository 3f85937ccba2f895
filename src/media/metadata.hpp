// What is carried from an input to an output beside the samples.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/io.hpp"

namespace gaso {

struct Metadata::Content {
  std::string icc;
  std::string exif;
  std::string xmp;
  std::string png_colour;  // Whole chunks that give a gamma and primaries other than sRGB's.
  double dots_across = 0;  // To the inch, or 0 if that is not known.
  double dots_down = 0;
  Tags tags;              // Of the picture that this came with.
  bool animated = false;  // The file has further frames, which were not read.
};

namespace media {

// The most bytes of each kind that a format holds.
struct MetadataRoom {
  std::size_t icc = 0;
  std::size_t exif = 0;
  std::size_t xmp = 0;
  bool colour_space = false;  // Without a profile.
};

// Whether a viewer that takes the picture for sRGB shows it about right.
bool is_like_srgb(const Tags& tags);

// Makes it say that the picture is upright, once `orientation` has been applied.
void mark_upright(Metadata::Content& metadata, int orientation);

// What is true of a picture of `layout` and fits in a file of the named format. Notes the rest.
Metadata::Content fit_metadata(Metadata::Content metadata, const Layout& layout,
                               std::string_view format, const MetadataRoom& room,
                               std::vector<std::string>& notes);

}  // namespace media
}  // namespace gaso

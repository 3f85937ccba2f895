// What is carried from an input to an output beside the samples.
#pragma once

#include <any>
#include <filesystem>
#include <string>
#include <vector>

#include "gaso/image.hpp"

namespace gaso {
namespace pictures {

// A comment, or one of PNG's keywords with its text. Files seldom say how these are encoded.
struct Text {
  static constexpr std::string_view comment = "Comment";

  std::string key;
  std::string value;
};

// For formats whose comments have no keywords.
inline std::string as_comment(const Text& text) {
  return text.key == Text::comment ? text.value : text.key + ": " + text.value;
}

// The file that a picture came from.
struct Source {
  std::filesystem::path path;
  std::string_view format;  // Its codec's name.
  Layout layout;            // As it was loaded.
  bool is_picture = false;  // And not an array.
  bool is_lossless = false;
  bool has_bands = false;           // It says that its second or fourth channel is not opacity.
  std::vector<std::string> losses;  // See check_nothing_is_lost.
};

// What a format has a place for. The numbers are the most bytes.
struct MetadataRoom {
  std::size_t icc = 0;
  std::size_t exif = 0;
  std::size_t xmp = 0;
  std::size_t iptc = 0;
  bool texts = false;
  bool png_colour = false;
};

}  // namespace pictures

struct Metadata::Content {
  std::string icc;
  std::string exif;
  std::string xmp;
  std::string iptc;
  std::vector<pictures::Text> texts;
  std::string png_colour;  // Whole chunks that give a gamma and primaries other than sRGB's.
  double dots_across = 0;  // To the inch, or 0 if that is not known.
  double dots_down = 0;
  std::any exr_header;
  pictures::Source source;

  bool has_annotations() const {
    return !exif.empty() || !xmp.empty() || !iptc.empty() || !texts.empty();
  }
};

}  // namespace gaso

// What formats for interleaved gray or RGB samples have in common.
#pragma once

#include "image/layout.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {

struct PictureLimits {
  std::string_view name;
  SampleType shallowest = SampleType::u8;
  SampleType deepest = SampleType::u8;
  bool gray = true;
  bool colour = true;
  bool alpha = false;
  bool frames = false;      // More than one.
  int extent = max_extent;  // The most pixels across or down.
  MetadataRoom room;
};

Storage picture_storage(const Layout& layout, const PictureLimits& limits);
// Reorders channels, drops or adds alpha, and rescales samples. It never turns colour into gray.
Image convert_picture(const ConstView& image, const Format& format);
// Of a decoded picture, whose second or fourth channel is opacity.
Layout picture_layout(int width, int height, int channels, SampleType type);

}  // namespace gaso::pictures

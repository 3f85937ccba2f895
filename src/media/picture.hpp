// What formats for one picture of integer gray or RGB samples have in common.
#pragma once

#include "media/codec.hpp"

namespace gaso::media {

struct PictureLimits {
  std::string_view name;
  SampleType deepest = SampleType::u8;
  bool alpha = false;
  int extent = 0;  // The most pixels across or down.
};

Storage picture_storage(const Layout& layout, const PictureLimits& limits);
// Reorders channels, drops alpha and rescales samples as needed for a result of `picture_storage`.
Image convert_picture(const ConstView& image, const Format& format);

}  // namespace gaso::media

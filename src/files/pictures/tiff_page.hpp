// One page of a TIFF file: how its samples are stored, and what they become.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gaso/image.hpp"
#include "pictures/tiff_file.hpp"

namespace gaso::pictures {

struct TiffPage {
  enum class Colour : std::uint8_t {
    plain,
    inverted,  // Gray in which 0 is white.
    palette,
    inks,
    other,  // Such as YCbCr and Lab, which libtiff turns into 8-bit RGB itself.
  };

  Layout layout;  // Of the result. Inks take the place of RGBA.
  Colour colour = Colour::plain;
  int samples = 1;  // Stored for each pixel, of which the first four at most are read.
  int bits = 1;
  int sample_format = SAMPLEFORMAT_UINT;
  bool planar = false;
  bool premultiplied = false;
  int orientation = 1;
  std::vector<std::uint16_t> palette;  // Samples of the result, three for each index.
  std::vector<std::string> left_out;

  // The least that the file must hold for it, however well it is compressed.
  double least_bytes = 0;
};

// These concern the file's current directory.
TiffPage describe_tiff_page(const TiffFile& file);
void read_tiff_page(TiffFile& file, const TiffPage& page, const View& to, int frame);

}  // namespace gaso::pictures

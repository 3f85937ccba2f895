// One page of a TIFF file: how its samples are stored, and what they become.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gaso/image.hpp"
#include "pictures/rows.hpp"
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
// Of a tile, or of a strip, which is taken as a tile of the page's width.
Size tiff_block_size(const TiffFile& file, const TiffPage& page);
// `to` has the part's rows, and is as wide as the page. Only the blocks that hold the part are
// read.
void read_tiff_part(TiffFile& file, const TiffPage& page, const Rectangle& part, const View& to);
// Likewise for interleaved strips that are too long to hold, from which libtiff gives each row in
// turn. `next_row` is the first that it has not given yet.
void read_tiff_rows(TiffFile& file, const TiffPage& page, int next_row, const Rectangle& part,
                    const View& to);

}  // namespace gaso::pictures

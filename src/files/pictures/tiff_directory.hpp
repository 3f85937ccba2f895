// The tables of numbered fields that both TIFF files and EXIF data are made of.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::pictures {

struct TiffField {
  static constexpr int long_type = 4;

  int tag = 0;
  int type = 0;
  std::size_t count = 0;
  std::string value;   // Little-endian, whatever the source is.
  std::size_t at = 0;  // Where the field's 12 bytes were found.
  std::size_t value_at = 0;

  static TiffField of_number(int tag, std::size_t number);
  // The first, of a type for whole numbers.
  std::size_t number() const;
};

struct TiffDirectory {
  std::vector<TiffField> fields;
  std::size_t link_at = 0;  // Where the next directory's offset is stored, or 0.
  std::size_t next = 0;

  const TiffField* find(int tag) const;
  // 0 if there is no such field.
  std::size_t number(int tag) const;
};

// Whether it starts with a TIFF header, not counting BigTIFF's.
bool has_tiff_header(std::string_view block);
std::endian tiff_byte_order(std::string_view block);

// These read BigTIFF too, and leave out whatever is damaged or lies past the end. An offset of 0
// gives nothing.
TiffDirectory read_tiff_directory(std::string_view block, std::size_t at);
TiffDirectory first_tiff_directory(std::string_view block);

// Adds a directory and its values to a little-endian block, and returns its offset.
std::size_t append_tiff_directory(std::string& block, TiffDirectory directory);

}  // namespace gaso::pictures

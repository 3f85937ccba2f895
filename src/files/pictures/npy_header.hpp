// The text at the start of a .npy file, which describes its array.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/format.hpp"

namespace gaso::pictures {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

struct NpyHeader {
  SampleType type = SampleType::u8;
  std::vector<std::int64_t> shape;
  bool swapped = false;        // Whether its byte order is not this machine's.
  bool fortran_order = false;  // Whether the first axis is the one that varies fastest.
};

// Removes the header from the front of `bytes`, leaving the samples.
NpyHeader take_npy_header(std::string_view& bytes);
// For samples in this machine's byte order and in C's order of axes.
std::string npy_header_bytes(SampleType type, const std::vector<std::int64_t>& shape);
// As Python prints it: "(480, 640, 3)".
std::string shape_text(const std::vector<std::int64_t>& shape);

}  // namespace gaso::pictures

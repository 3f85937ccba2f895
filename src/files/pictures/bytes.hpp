// What the codecs need beyond base/bytes.hpp.
#pragma once

#include <algorithm>

#include "base/bytes.hpp"

namespace gaso::pictures {

using gaso::as_text, gaso::bytes_of, gaso::number_at;

// Changes the byte order of numbers of `size` bytes each.
inline void swap_bytes(void* data, std::size_t bytes, std::size_t size) {
  auto* at = static_cast<std::byte*>(data);
  if (size == 2) {
    for (std::size_t i = 0; i + 2 <= bytes; i += 2) std::swap(at[i], at[i + 1]);
  } else {
    for (std::size_t i = 0; i + size <= bytes; i += size) std::reverse(at + i, at + i + size);
  }
}

inline const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

}  // namespace gaso::pictures

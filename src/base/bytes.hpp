// Numbers as files store them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace gaso {

static_assert(std::endian::native == std::endian::little, "gaso assumes this byte order");

// Is 0 if any of it lies past the end.
inline std::size_t number_at(std::string_view bytes, std::size_t at, std::size_t size,
                             std::endian order = std::endian::big) {
  std::size_t value = 0;
  if (at > bytes.size() || size > bytes.size() - at) return value;
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t index = order == std::endian::big ? i : size - 1 - i;
    value = value << 8 | static_cast<std::uint8_t>(bytes[at + index]);
  }
  return value;
}

inline std::string bytes_of(std::size_t value, std::size_t size,
                            std::endian order = std::endian::big) {
  std::string bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i, value >>= 8) {
    bytes[order == std::endian::big ? size - 1 - i : i] = static_cast<char>(value);
  }
  return bytes;
}

// In this machine's byte order, at any alignment.
template <class Number>
Number stored_at(const void* place) {
  Number number;
  std::memcpy(&number, place, sizeof number);
  return number;
}

inline std::string_view as_text(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

}  // namespace gaso

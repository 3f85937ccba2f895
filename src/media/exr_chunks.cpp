#include "media/exr_chunks.hpp"

#include <algorithm>

#include "media/bytes.hpp"

namespace gaso::media {

bool has_all_exr_chunks(std::string_view file) {
  const auto number = [&](std::size_t from, std::size_t size) {
    return number_at(file, from, size, std::endian::little);
  };
  const auto after_text = [&](std::size_t from) {
    return std::min(file.find('\0', from), file.size()) + 1;
  };
  const bool tiled = (number(4, 4) & 0x200) != 0;
  const bool has_parts = (number(4, 4) & 0x1000) != 0;

  // An attribute is a name, a type, a size and a value. A zero ends each header, and their list.
  std::size_t at = 8;
  do {
    while (number(at, 1) != 0) {
      at = after_text(after_text(at));
      at += 4 + number(at, 4);
    }
    ++at;
  } while (has_parts && number(at, 1) != 0);
  if (has_parts) ++at;

  // A chunk has its part, its place and its size before its data. The table ends at the first.
  const std::size_t size_at = (has_parts ? 4 : 0) + (tiled ? 16 : 4);
  for (std::size_t first = SIZE_MAX; at < first; at += 8) {
    const std::size_t chunk = number(at, 8);
    if (chunk <= at || chunk > file.size()) return false;
    if (chunk + size_at + 4 + number(chunk + size_at, 4) > file.size()) return false;
    first = std::min(first, chunk);
  }
  return true;
}

}  // namespace gaso::media

#include "base/text.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdint>

namespace gaso {
namespace {

// The bytes of the first character, or 0 if they are not UTF-8.
std::size_t first_character_size(std::string_view text) {
  const auto ones = [&](std::size_t at) { return std::countl_one(std::uint8_t(text[at])); };
  const std::size_t size = ones(0);
  if (size == 0) return 1;
  if (size == 1 || size > std::min<std::size_t>(4, text.size())) return 0;
  for (std::size_t at = 1; at < size; ++at) {
    if (ones(at) != 1) return 0;
  }
  return size;
}

bool is_control(std::string_view character) {
  return (character < " " && character != "\n" && character != "\t") || character == "\x7F" ||
         (character >= "\u0080" && character <= "\u009F");
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = first_character_size(text);
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = first_character_size(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(size, 1));
    // A terminal of eight bits takes these single bytes for commands too.
    if (size == 0 ? character < "\xA0" : is_control(character)) {
      for (const char byte : character) shown += fmt::format("\\x{:02x}", std::uint8_t(byte));
    } else {
      shown += character;
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

}  // namespace gaso

#include "base/text.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <locale>

namespace gaso {
namespace {

// The bytes of the first character, or 0 if they are not UTF-8.
std::size_t first_character_size(std::string_view text) {
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* first = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return utf8.length(state, first, first + text.size(), 1);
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

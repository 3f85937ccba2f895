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

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return parts;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.emplace_back(text.substr(0, text.find_first_of(white_space)));
  }
  return words;
}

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

#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace gaso {

// <cctype> would depend on the locale.
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

// Whether it can be a name, in a chain or in C++.
inline bool is_word(std::string_view text) {
  return !text.empty() && starts_word(text.front()) &&
         std::ranges::all_of(text, [](char c) { return starts_word(c) || is_digit(c); });
}

// Changes ASCII letters only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

inline bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool has_any_part(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has_part(text, part); });
}

inline constexpr std::string_view white_space = " \t\n\v\f\r";
std::string_view trimmed(std::string_view text);
// What lies between any of the separators, with the parts that are empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::vector<std::string> words_of(std::string_view text);

bool is_utf8(std::string_view text);

// With what a terminal would take for a command written out, as in "\x1b". Lines and tabs stay.
std::string printable(std::string_view text);

}  // namespace gaso

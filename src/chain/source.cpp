#include "chain/source.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::chain {
namespace {

// Bytes of a long line that are shown on each side of the mark's start.
constexpr std::size_t shown_around = 80;

// Whether this byte of UTF-8 continues a character.
bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

std::size_t characters_in(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string location(const Source& source, std::size_t offset) {
  const std::string_view text = source.text;
  const auto line = 1 + std::ranges::count(text.substr(0, offset), '\n');
  if (!source.file.empty()) return fmt::format("{}:{}: ", source.file, line);
  return text.find('\n') < text.size() - 1 ? fmt::format("line {}: ", line) : "";
}

// With a space for each tab or other control character, so that the mark lines up.
std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return result;
}

}  // namespace

std::string annotate(const Source& source, filters::Place place, std::string_view message) {
  const std::string_view text = source.text;
  const std::size_t mark = std::min(place.begin, text.size());
  const std::size_t line_begin = text.substr(0, mark).rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find_first_of("\r\n", mark), text.size());

  std::size_t begin = mark - std::min(mark - line_begin, shown_around);
  std::size_t end = std::min(line_end, mark + shown_around);
  while (begin < mark && is_continuation(text[begin])) ++begin;
  while (end < line_end && is_continuation(text[end])) ++end;

  const std::string before =
      (begin > line_begin ? "..." : "") + printable(text.substr(begin, mark - begin));
  const std::string after =
      printable(text.substr(mark, end - mark)) + (end < line_end ? "..." : "");
  const std::size_t width = characters_in(text.substr(mark, std::min(place.end, end) - mark));
  return fmt::format("{}{}\n  {}{}\n  {}^{}", location(source, mark), message, before, after,
                     std::string(characters_in(before), ' '),
                     std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

}  // namespace gaso::chain

#include "pictures/text_header.hpp"

#include <algorithm>

#include "base/read_number.hpp"

namespace gaso::pictures {
namespace {

constexpr std::string_view word_ends = " \t\r\n\v\f#";

bool ends_word(char letter) { return word_ends.find(letter) != std::string_view::npos; }

}  // namespace

bool has_text_header(std::string_view start, std::string_view kinds) {
  return start.starts_with('P') &&
         (start.size() < 2 || kinds.find(start[1]) != std::string_view::npos) &&
         (start.size() < 3 || ends_word(start[2]));
}

void TextHeader::skip_comment() {
  if (!rest_.starts_with('#')) return;
  std::string_view comment = rest_.substr(0, rest_.find_first_of("\r\n"));
  rest_.remove_prefix(comment.size());
  comment.remove_prefix(comment.starts_with("# ") ? 2 : 1);
  (comments_ += comments_.empty() ? "" : "\n") += comment;
}

void TextHeader::skip_spaces() {
  for (skip_comment(); !rest_.empty() && ends_word(rest_.front()); skip_comment()) {
    rest_.remove_prefix(1);
  }
}

std::string_view TextHeader::word() {
  skip_spaces();
  if (rest_.empty()) fail_cut_off();
  const std::string_view found = rest_.substr(0, rest_.find_first_of(word_ends));
  rest_.remove_prefix(found.size());
  return found;
}

char TextHeader::letter() {
  skip_spaces();
  if (rest_.empty()) fail_cut_off();
  const char found = rest_.front();
  rest_.remove_prefix(1);
  return found;
}

int TextHeader::number(std::string_view what, int least, int most) {
  const int value = read_digits(word()).value_or(-1);
  if (value < least || value > most) {
    fail("the file is damaged: its {} is not a number from {} to {}", what, least, most);
  }
  return value;
}

std::string_view TextHeader::take_samples(const Layout& layout, std::int64_t row_bytes) {
  skip_comment();
  const std::size_t size = row_bytes * layout.height;
  // Some writers on Windows end the header with two bytes.
  if (rest_.starts_with("\r\n") && rest_.size() == size + 2) rest_.remove_prefix(1);
  if (rest_.size() <= size) fail_too_short_for(layout.width, layout.height);
  const std::string_view samples = rest_.substr(1, size);
  rest_.remove_prefix(1 + size);
  return samples;
}

void TextHeader::finish(Decoded& decoded) {
  skip_spaces();
  if (!comments_.empty()) decoded.metadata.texts.push_back({std::string(Text::comment), comments_});
  if (rest_.empty()) return;
  decoded.left_out.push_back(
      fmt::format("has {} more bytes after its first picture, which are not read", rest_.size()));
}

std::string comment_lines(const Metadata::Content& metadata) {
  std::string lines;
  for (const Text& text : metadata.texts) {
    lines += "# ";
    for (const char letter : as_comment(text)) {
      lines += letter == '\n' || letter == '\r' ? "\n# " : std::string(1, letter);
    }
    lines += '\n';
  }
  return lines;
}

}  // namespace gaso::pictures

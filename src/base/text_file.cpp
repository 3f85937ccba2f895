#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {
namespace {

constexpr char32_t replacement = 0xFFFD;

bool is_surrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> trailing | code >> 6 * trailing);
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

// Removes one character from the front of `bytes`, or one byte if no valid character is there.
char32_t take_utf8(std::string_view& bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t trailing = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  if (lead < 0xC0 || lead > 0xF4 || bytes.size() < trailing) return replacement;
  char32_t code = lead & 0x3F >> trailing;
  for (const char byte : bytes.substr(0, trailing)) {
    if ((byte & 0xC0) != 0x80) return replacement;
    code = code << 6 | (byte & 0x3F);
  }
  const char32_t least = trailing == 1 ? 0x80 : trailing == 2 ? 0x800 : 0x10000;
  if (code < least || code > 0x10FFFF || is_surrogate(code)) return replacement;
  bytes.remove_prefix(trailing);
  return code;
}

char32_t first_unit(std::string_view bytes, bool big_endian) {
  const auto high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
  return high << 8 | static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
}

char32_t take_utf16(std::string_view& bytes, bool big_endian) {
  if (bytes.size() < 2) {
    bytes = {};
    return replacement;
  }
  const char32_t unit = first_unit(bytes, big_endian);
  bytes.remove_prefix(2);
  if (!is_surrogate(unit)) return unit;
  if (unit >= 0xDC00 || bytes.size() < 2) return replacement;
  const char32_t low = first_unit(bytes, big_endian);
  if (low < 0xDC00 || !is_surrogate(low)) return replacement;
  bytes.remove_prefix(2);
  return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

// Without a mark, UTF-16 shows by the zero half of its first character, which is ASCII in code.
bool is_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() < 2) return false;
  const char32_t unit = first_unit(bytes, big_endian);
  return unit == 0xFEFF || (unit > 0 && unit < 0x80);
}

std::string decode(std::string_view bytes) {
  const bool big_endian = is_utf16(bytes, true);
  const bool wide = big_endian || is_utf16(bytes, false);
  std::string text;
  text.reserve(bytes.size());
  for (char32_t previous = 0; !bytes.empty();) {
    const char32_t code = wide ? take_utf16(bytes, big_endian) : take_utf8(bytes);
    const bool is_mark = code == 0xFEFF && text.empty();
    const bool ends_crlf = code == '\n' && previous == '\r';
    if (!is_mark && !ends_crlf) append_utf8(text, code == '\r' ? U'\n' : code);
    previous = code;
  }
  return text;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, Limit limit) {
  const std::string subject = fmt::format("'{}'", path.string());
  InputFile file(path);
  check_limit(limit, file.size().value_or(0), subject);
  std::string bytes;
  // Growing by doubling would hold an endless pipe's bytes twice.
  if (!file.size()) bytes.reserve(std::min<std::int64_t>(limit_of(limit), 1 << 28) + (1 << 20));
  file.append_to(bytes, limit_of(limit) + 1);
  check_limit(limit, std::ssize(bytes), subject);
  std::string text = decode(bytes);
  if (text.find('\0') != std::string::npos) {
    fail("cannot read '{}' as text: it holds zero bytes; save it as UTF-8", path.string());
  }
  return text;
}

}  // namespace gaso

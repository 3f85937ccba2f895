#include <iconv.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {
namespace {

std::string from_utf16(std::string bytes, const std::filesystem::path& name) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0)
    fail("cannot read '{}' as UTF-16, which its first bytes declare; save it as UTF-8",
         name.string());
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string decode_text(std::string bytes, const std::filesystem::path& name, Limit limit) {
  check_limit(limit, std::ssize(bytes), fmt::format("'{}'", name.string()));
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    bytes = from_utf16(std::move(bytes), name);
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  if (bytes.find('\0') != std::string::npos) {
    fail("cannot read '{}' as text: it holds zero bytes; save it as UTF-8", name.string());
  }
  const auto is_crlf = [](char first, char second) { return first == '\r' && second == '\n'; };
  std::string text;
  text.reserve(bytes.size());
  for (char previous = 0; const char byte : bytes) {
    if (!is_crlf(std::exchange(previous, byte), byte)) text += byte == '\r' ? '\n' : byte;
  }
  return text;
}

std::string read_text_file(const std::filesystem::path& path, Limit limit) {
  InputFile file(path);
  check_limit(limit, file.size().value_or(0), fmt::format("'{}'", path.string()));
  std::string bytes;
  // Growing by doubling would hold an endless pipe's bytes twice.
  if (!file.size()) bytes.reserve(std::min<std::int64_t>(limit_of(limit), 1 << 28) + (1 << 20));
  file.append_to(bytes, limit_of(limit) + 1);
  return decode_text(std::move(bytes), path, limit);
}

}  // namespace gaso

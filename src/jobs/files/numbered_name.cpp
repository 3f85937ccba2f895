#include "jobs/files/numbered_name.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"

namespace gaso::jobs {

std::optional<NumberedName> NumberedName::parse(const std::filesystem::path& pattern) {
  const std::string file = pattern.filename().string();
  std::optional<NumberedName> found;
  for (std::size_t at = 0; (at = file.find('%', at)) != std::string::npos; ++at) {
    std::size_t end = at + 1;
    int digits = 0;
    if (file[end] == '0' && is_digit(file[end + 1])) {
      digits = file[end + 1] - '0';
      end += 2;
    }
    if (file[end] != 'd') continue;
    if (found) return std::nullopt;
    found.emplace();
    found->folder_ = pattern.parent_path();
    found->before_ = file.substr(0, at);
    found->after_ = file.substr(end + 1);
    found->digits_ = digits;
  }
  return found;
}

std::string NumberedName::name(std::int64_t number) const {
  return fmt::format("{}{:0>{}}{}", before_, number, digits_, after_);
}

std::optional<std::int64_t> NumberedName::number_of(std::string_view file) const {
  if (file.size() <= before_.size() || !is_digit(file[before_.size()])) return std::nullopt;
  const char* first = &file[before_.size()];
  const std::size_t others = before_.size() + after_.size();
  std::int64_t number = 0;
  if (file.size() > others) std::from_chars(first, first + (file.size() - others), number);
  return name(number) == file ? std::optional(number) : std::nullopt;
}

}  // namespace gaso::jobs

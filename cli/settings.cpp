#include "settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.hpp"

namespace gaso::cli {
namespace {

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::optional<double> number_in(std::string_view text) {
  if (text == "true") return 1;
  if (text == "false") return 0;
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* first = text.data();
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, number);
  if (error != std::errc() || end != last || !std::isfinite(number)) return std::nullopt;
  return number;
}

// Empty unless `text` is numbers between commas, in any balanced brackets.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  int depth = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    std::string_view item = trimmed(text.substr(start, end - start));
    for (; item.starts_with('['); ++depth) item = trimmed(item.substr(1));
    for (; item.ends_with(']'); --depth) item = trimmed(item.substr(0, item.size() - 1));
    const std::optional<double> number = number_in(item);
    if (!number || depth < 0) return {};
    numbers.push_back(*number);
    start = end + 1;
  }
  return depth == 0 ? numbers : std::vector<double>();
}

}  // namespace

Settings::Settings(const std::vector<std::string>& texts) {
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    std::string_view name = trimmed(text.substr(0, equals));
    if (name.starts_with('$')) name.remove_prefix(1);
    std::vector<double> numbers;
    if (equals != std::string_view::npos) numbers = numbers_in(text.substr(equals + 1));
    if (name.empty() || numbers.empty()) {
      fail<UsageError>("--set takes NAME=NUMBER or NAME=[NUMBER, ...], not '{}'", text);
    }
    values_[std::string(name)] = std::move(numbers);
  }
}

std::vector<Variable> Settings::variables() const {
  std::vector<Variable> variables;
  variables.reserve(values_.size());
  for (const auto& [name, numbers] : values_) {
    variables.push_back(numbers.size() == 1 ? Variable(name, numbers[0]) : Variable(name, numbers));
  }
  return variables;
}

}  // namespace gaso::cli

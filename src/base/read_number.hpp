#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace gaso {

// The number that is the whole of `text`, in any locale. It may be infinite or NaN.
inline std::optional<double> read_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// The same for digits, which have no sign.
inline std::optional<int> read_digits(std::string_view text, int base = 10) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc{} || end != text.data() + text.size() || text[0] == '-')
    return std::nullopt;
  return number;
}

}  // namespace gaso

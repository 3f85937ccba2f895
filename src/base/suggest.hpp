#pragma once

#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gaso {

// The name that `word` is most likely a slip for, or the start of; the earlier one on a tie.
std::optional<std::string_view> closest_name(std::string_view word,
                                             std::span<const std::string_view> names);

// "; did you mean 'gaussian'?" to end a message with, or nothing if no name is close.
// `names` is any range that holds strings or views of them.
template <class Names>
std::string did_you_mean(std::string_view word, const Names& names) {
  const std::vector<std::string_view> views(std::begin(names), std::end(names));
  const auto name = closest_name(word, views);
  return name ? "; did you mean '" + std::string(*name) + "'?" : "";
}

}  // namespace gaso

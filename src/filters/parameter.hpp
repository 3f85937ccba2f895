#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "filters/literal.hpp"

namespace gaso::filters {

enum class Kind : std::uint8_t {
  integer,
  number,
  boolean,
  choice,
  numbers,  // A list, or one number standing for a list of one.
  matrix,   // A list of rows of equal length.
  format,
  text,
  file,
  image,   // A file, a name that `keep` gave, or a further input's `$name`; see Names::picture.
  name,    // A bare word.
  output,  // A `$name` that each call gives an image for.
  chain,   // Filters, with `|` between them.
  chains,  // One such, and all the arguments after it.
};

// A parameter is required unless it has a `fallback` or says what happens `otherwise`.
struct Parameter {
  std::string_view name;
  Kind kind = Kind::number;
  std::string_view help;
  std::string_view fallback;   // The default: one number or word.
  std::string_view otherwise;  // In words, for a default that the filter works out.
  double low = -std::numeric_limits<double>::infinity();  // Inclusive, for every number in it.
  double high = std::numeric_limits<double>::infinity();
  std::vector<std::string_view>
      choices;             // For a number or a file, words that may stand in its place.
  bool variable = false;   // Whether it may be a `$name`.
  bool sets_size = false;  // Of the result.
  // Runs after the checks above, on anything but a variable. Throws UsageError.
  void (*check)(const Literal& value) = nullptr;
  // Advice for a word that is not among the choices, or nothing to have the usual message.
  std::string (*advise)(std::string_view word) = nullptr;

  bool required() const { return fallback.empty() && otherwise.empty(); }
};

// A required length or place, from `least` up to the longest side of an image.
Parameter pixels(std::string_view name, int least, std::string_view help);

enum class Like : std::uint8_t { gaso, pillow, pillow12 };
Parameter like_parameter(std::string_view help);

// Such as "a number from 0 to 1000" or "x, y or both".
std::string accepted_values(const Parameter& parameter);
std::optional<Literal> default_value(const Parameter& parameter);
// Throws PlacedError unless the parameter accepts `value`.
void check_value(std::string_view filter, const Parameter& parameter, const Literal& value);

bool is_boolean(const Literal& value);

// "a, b or c", with `last` for "or".
std::string in_prose(std::span<const std::string_view> words, std::string_view last);

}  // namespace gaso::filters

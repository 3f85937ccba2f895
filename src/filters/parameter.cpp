#include "filters/parameter.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/suggest.hpp"
#include "filters/window.hpp"
#include "image/layout.hpp"

namespace gaso::filters {
namespace {

// Beyond this a number would be infinite in a kernel.
constexpr double largest_float = std::numeric_limits<float>::max();

std::string range_of(const Parameter& parameter) {
  const bool low = std::isfinite(parameter.low);
  const bool high = std::isfinite(parameter.high);
  if (low && high) return fmt::format(" from {} to {}", parameter.low, parameter.high);
  if (low) return fmt::format(" of at least {}", parameter.low);
  return high ? fmt::format(" of at most {}", parameter.high) : "";
}

// Checks the values of one parameter.
struct Checker {
  std::string_view filter;
  const Parameter& parameter;

  [[noreturn]] void complain(const Literal& value, std::string_view complaint) const {
    throw PlacedError(value.place, fmt::format("{}: {} {}", filter, parameter.name, complaint));
  }

  [[noreturn]] void refuse(const Literal& value, std::string_view advice = "") const {
    std::string given = to_text(value);
    if (value.kind == Literal::Kind::word) given = "'" + given + "'";
    if (value.kind == Literal::Kind::list && !value.items.empty()) given = "this list";
    complain(value, fmt::format("must be {}, not {}{}", accepted_values(parameter), given, advice));
  }

  void number(const Literal& value) const {
    if (value.kind != Literal::Kind::number) refuse(value);
    if (value.number < parameter.low || value.number > parameter.high) refuse(value);
    if (parameter.kind == Kind::integer && value.number != std::floor(value.number)) refuse(value);
    if (std::abs(value.number) > largest_float) complain(value, "is too large for a 32-bit float");
  }

  void list(const Literal& value) const {
    if (value.kind != Literal::Kind::list || value.items.empty()) refuse(value);
  }

  void numbers(const Literal& value) const {
    list(value);
    for (const Literal& item : value.items) number(item);
  }

  void matrix(const Literal& value) const {
    list(value);
    const std::size_t width = value.items.front().items.size();
    for (const Literal& row : value.items) {
      numbers(row);
      if (row.items.size() == width) continue;
      complain(row,
               fmt::format("must be equally long, but the first has {} numbers and this has {}",
                           width, row.items.size()));
    }
  }

  void word(const Literal& value, const std::vector<std::string_view>& words) const {
    if (!value.is_text()) refuse(value);
    if (std::ranges::find(words, value.text) != words.end()) return;
    const std::string advice = parameter.advise != nullptr ? parameter.advise(value.text) : "";
    if (!advice.empty()) complain(value, advice);
    refuse(value, did_you_mean(value.text, words));
  }

  void kind(const Literal& value) const {
    switch (parameter.kind) {
      case Kind::integer:
      case Kind::number:
        return value.is_text() ? word(value, parameter.choices) : number(value);
      case Kind::boolean:
        return word(value, {"true", "false"});
      case Kind::choice:
        return word(value, parameter.choices);
      case Kind::numbers:
        return value.kind == Literal::Kind::list ? numbers(value) : number(value);
      case Kind::matrix:
        return matrix(value);
      case Kind::format:
        if (!value.is_text()) refuse(value);
        return;
      case Kind::file:
        if (value.kind == Literal::Kind::word &&
            std::ranges::count(parameter.choices, value.text) > 0)
          return;
        // Whether it takes several is up to a check of its own.
        if (value.kind == Literal::Kind::list && parameter.check != nullptr) return;
        [[fallthrough]];
      case Kind::text:
        if (value.kind != Literal::Kind::string || value.text.empty()) refuse(value);
        return;
      case Kind::image:
        if (value.text.empty()) refuse(value);
        return;
      case Kind::name:
        if (value.kind != Literal::Kind::word || is_boolean(value)) refuse(value);
        return;
      case Kind::output:
        if (!value.is_variable() || value.is_uniform()) refuse(value);
        return;
      case Kind::chain:
      case Kind::chains:
        if (value.kind != Literal::Kind::chain) refuse(value);
        return;
    }
  }
};

}  // namespace

std::string in_prose(std::span<const std::string_view> words, std::string_view last) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : fmt::format(" {} ", last);
    text += words[i];
  }
  return text;
}

bool is_boolean(const Literal& value) {
  return value.kind == Literal::Kind::word && (value.text == "true" || value.text == "false");
}

Parameter pixels(std::string_view name, int least, std::string_view help) {
  return {
      .name = name, .kind = Kind::integer, .help = help, .low = 1.0 * least, .high = max_extent};
}

Parameter like_parameter(std::string_view help) {
  return {.name = "like",
          .kind = Kind::choice,
          .help = help,
          .fallback = "gaso",
          .choices = {"gaso", "pillow", "pillow12"}};
}

std::string accepted_values(const Parameter& parameter) {
  switch (parameter.kind) {
    case Kind::integer:
      return "a whole number" + range_of(parameter);
    case Kind::number:
      return "a number" + range_of(parameter) + (parameter.choices.empty() ? "" : ", or ") +
             in_prose(parameter.choices, "or");
    case Kind::boolean:
      return "true or false";
    case Kind::choice:
      return in_prose(parameter.choices, "or");
    case Kind::numbers:
      return "a list of numbers" + range_of(parameter);
    case Kind::matrix:
      return "a list of lists of numbers" + range_of(parameter);
    case Kind::format:
      return "a format such as rgb8 or gray32f";
    case Kind::text:
      return "text in quotes";
    case Kind::file:
      if (parameter.choices.empty()) return "a file name in quotes";
      return in_prose(parameter.choices, "or") + ", or a file name in quotes";
    case Kind::image:
      return "a file name in quotes, a kept name or an input's $name";
    case Kind::name:
      return "a name without quotes";
    case Kind::output:
      return "a $name";
    case Kind::chain:
    case Kind::chains:
      return "one or more filters";
  }
  broken_invariant("a parameter has no kind");
}

std::optional<Literal> default_value(const Parameter& parameter) {
  const std::string_view text = parameter.fallback;
  if (text.empty()) return std::nullopt;
  Literal value;
  if (std::from_chars(text.begin(), text.end(), value.number).ptr == text.end()) return value;
  return Literal{.kind = Literal::Kind::word, .text = std::string(text)};
}

void check_value(std::string_view filter, const Parameter& parameter, const Literal& value) {
  const Checker checker{filter, parameter};
  if (value.is_variable() && parameter.kind < Kind::image) {
    for (const Literal& end : value.items) {
      if (parameter.variable && parameter.kind != Kind::boolean) checker.number(end);
    }
    if (parameter.variable && (!value.is_uniform() || parameter.kind != Kind::matrix)) return;
    checker.complain(value, fmt::format("cannot change from call to call; write {} in place of {}",
                                        accepted_values(parameter), to_text(value)));
  }
  checker.kind(value);
  try {
    if (parameter.kind == Kind::format) Format::parse(value.text);
    if (parameter.high == largest_size) check_limit(Limit::window, value.number, "a window");
    if (parameter.check != nullptr) parameter.check(value);
  } catch (const UsageError& error) {
    throw PlacedError(value.place, fmt::format("{}: {}", filter, error.what()));
  }
}

}  // namespace gaso::filters

// The values that a chain gives to a filter, as written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gaso/error.hpp"

namespace gaso::filters {

// Bytes of a chain's text. Empty for something that was not written, such as a default.
struct Place {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin == end; }
};

struct Literal {
  enum class Kind : std::uint8_t { number, word, string, variable, list, chain };

  Kind kind = Kind::number;
  double number = 0;  // Always finite. Of a chain, its place among those of its call.
  std::string text;   // Of a word or a string, or a variable's name without its `$`.
  std::vector<Literal> items;
  Place place;

  bool is_text() const { return kind == Kind::word || kind == Kind::string; }
  bool is_variable() const { return kind == Kind::variable; }
  // `uniform(a, b)` is a variable without a name, whose items are its ends.
  bool is_uniform() const { return is_variable() && text.empty(); }
  // Its items, or itself if it has none.
  std::span<Literal> entries() { return items.empty() ? std::span(this, 1) : items; }
  std::span<const Literal> entries() const { return items.empty() ? std::span(this, 1) : items; }
};

struct Argument {
  std::string name;  // Empty if positional.
  Literal value;
  Place name_place;
};

// A mistake at one place in a chain. Whoever has the chain's text adds the line and a mark.
// An empty place stands for the filter's name.
class PlacedError : public UsageError {
 public:
  PlacedError(Place place, const std::string& message) : UsageError(message), place_(place) {}
  Place place() const { return place_; }

 private:
  Place place_;
};

// As a chain would have it.
std::string to_text(const Literal& literal);
std::string to_text(double number);
std::string in_quotes(std::string_view text);

}  // namespace gaso::filters

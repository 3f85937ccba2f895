#include "filters/literal.hpp"

#include "base/error.hpp"

namespace gaso::filters {

std::string to_text(double number) { return fmt::format("{}", number); }

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

std::string to_text(const Literal& literal) {
  switch (literal.kind) {
    case Literal::Kind::number:
      return to_text(literal.number);
    case Literal::Kind::word:
      return literal.text;
    case Literal::Kind::string:
      return in_quotes(literal.text);
    case Literal::Kind::variable:
      if (!literal.is_uniform()) return "$" + literal.text;
      return fmt::format("uniform({}, {})", literal.items[0].number, literal.items[1].number);
    case Literal::Kind::chain:
      return "a chain";
    case Literal::Kind::list:
      break;
  }
  std::string items;
  for (const Literal& item : literal.items) items += (items.empty() ? "" : ", ") + to_text(item);
  return "[" + items + "]";
}

}  // namespace gaso::filters

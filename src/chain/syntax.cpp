#include "chain/syntax.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "filters/ffmpeg_names.hpp"

namespace gaso::chain {
namespace {

using filters::Argument;
using filters::Literal;
using filters::Place;
using filters::PlacedError;

constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view delimiters = " \t\r\n|()[],=#\"'";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool looks_numeric(std::string_view text) {
  const std::size_t first = text.find_first_not_of("+-.");
  return first != std::string_view::npos && is_digit(text[first]);
}

class Reader {
 public:
  explicit Reader(std::string_view text)
      : text_(text), at_(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

  std::vector<WrittenCall> chain() {
    check_version();
    std::vector<WrittenCall> calls;
    if (at_end()) return calls;
    calls = joined_calls(0);
    if (at_end()) return calls;
    const bool bare = calls.back().place.end == read_until_;
    if (bare && text_[at_] != ',' && !starts_word(text_[at_])) {
      expected("'(' or '|'",
               fmt::format("; arguments go in parentheses, as in {}(...)", calls.back().name));
    }
    expected("'|' between filters");
  }

 private:
  static void check_at(filters::Place place, Limit limit, std::int64_t amount) {
    try {
      check_limit(limit, amount, "a chain");
    } catch (const UsageError& error) {
      throw PlacedError(place, error.what());
    }
  }

  // Any other first line that starts with `#` is a comment.
  void check_version() const {
    const std::string_view line = trimmed(text_.substr(at_, text_.find('\n') - at_));
    if (!text_.substr(at_).starts_with("#gaso ")) return;
    const std::string_view digits = trimmed(line.substr(5));
    if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return;
    const int version = read_digits(digits).value_or(0);
    if (version >= 1 && version <= newest_version) return;
    throw PlacedError(
        {at_, at_ + line.size()},
        fmt::format("this chain is in version {} of the language, but this gaso reads "
                    "versions 1 to {}; use a newer gaso",
                    digits, newest_version));
  }

  // Skips spaces and comments first.
  bool at_end() {
    while (true) {
      at_ = std::min(text_.find_first_not_of(spaces, at_), text_.size());
      if (at_ == text_.size() || text_[at_] != '#') return at_ == text_.size();
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    }
  }

  Place take(std::size_t count) {
    const Place place{at_, at_ + count};
    read_until_ = at_ = place.end;
    return place;
  }

  bool accept(char c) {
    if (at_end() || text_[at_] != c) return false;
    take(1);
    return true;
  }

  // Everything up to the next delimiter.
  std::string_view token() {
    if (at_end()) return {};
    return text_.substr(at_, text_.find_first_of(delimiters, at_) - at_);
  }

  [[noreturn]] void expected(std::string_view what, std::string_view advice = "") {
    if (at_end()) {
      throw PlacedError({read_until_, read_until_ + 1},
                        fmt::format("expected {}, but the chain ends here{}", what, advice));
    }
    const std::size_t length = std::max<std::size_t>(token().size(), 1);
    throw PlacedError({at_, at_ + length}, fmt::format("expected {}{}", what, advice));
  }

  std::vector<WrittenCall> joined_calls(int depth) {
    std::vector<WrittenCall> calls;
    do {
      calls.push_back(call(depth));
      check_at(calls.back().place, Limit::filters, ++call_count_);
    } while (accept('|'));
    return calls;
  }

  WrittenCall call(int depth) {
    std::string_view name = token();
    if (!is_word(name)) expected("the name of a filter");
    WrittenCall result{.name = std::string(name), .place = take(name.size())};
    check_at(result.place, Limit::nesting, depth);
    // What follows the name is in FFmpeg's syntax, so the name would never be looked up.
    if (depth == 0 && !at_end() && (text_[at_] == '=' || text_[at_] == ',')) {
      if (const std::string hint = filters::hint_for_ffmpeg_filter(name); !hint.empty())
        throw PlacedError(result.place, hint);
    }
    if (accept('(')) sequence(')', [&] { result.arguments.push_back(argument(result, depth)); });
    return result;
  }

  // Items between commas, of which the last may have one too.
  template <class ReadItem>
  void sequence(char closer, ReadItem read_item) {
    while (!accept(closer)) {
      read_item();
      if (accept(closer)) return;
      if (!accept(',')) expected(fmt::format("',' or '{}'", closer));
    }
  }

  Argument argument(WrittenCall& owner, int depth) {
    Literal first = value_or_chain(owner, depth);
    if (first.kind != Literal::Kind::word || !accept('=')) return {.value = std::move(first)};
    return {.name = first.text, .value = value_or_chain(owner, depth), .name_place = first.place};
  }

  // A filter's name by itself is a word here, since only the filter knows which it wants.
  Literal value_or_chain(WrittenCall& owner, int depth) {
    Literal first = value(0);
    if (first.kind != Literal::Kind::word || at_end() || (text_[at_] != '(' && text_[at_] != '|'))
      return first;
    if (first.text == "uniform" && accept('(')) return uniform(first.place);
    const std::string_view rest = text_.substr(at_);
    // A missing parenthesis is likelier than a chain whose end is missing too.
    if (text_[at_] == '|' && std::ranges::count(rest, ')') <= std::ranges::count(rest, '('))
      return first;
    at_ = first.place.begin;
    owner.chains.push_back(joined_calls(depth + 1));
    return {.kind = Literal::Kind::chain,
            .number = owner.chains.size() - 1.0,
            .place = {first.place.begin, read_until_}};
  }

  Literal uniform(Place name) {
    Literal result{.kind = Literal::Kind::variable};
    sequence(')', [&] { result.items.push_back(value(0)); });
    result.place = {name.begin, at_};
    const auto& ends = result.items;
    if (ends.size() == 2 && ends[0].kind == Literal::Kind::number &&
        ends[1].kind == Literal::Kind::number && ends[0].number <= ends[1].number)
      return result;
    throw PlacedError(result.place,
                      "uniform takes two numbers, the smaller first, as in uniform(0.1, 2)");
  }

  Literal value(int depth) {
    if (accept('[')) return list(depth + 1);
    if (!at_end() && (text_[at_] == '"' || text_[at_] == '\'')) return string();
    const std::string_view text = token();
    if (text.empty()) expected("a value", at_end() || text_[at_] != '(' ? "" : "; lists go in [ ]");
    const Place place = take(text.size());
    if (is_word(text))
      return {.kind = Literal::Kind::word, .text = std::string(text), .place = place};
    if (looks_numeric(text)) return {.number = number(text, place), .place = place};
    if (text.front() != '$') {
      throw PlacedError(place,
                        "this is neither a number nor a word; put file names and other text "
                        "in plain quotes, as in \"a.glsl\"");
    }
    if (!is_word(text.substr(1)))
      throw PlacedError(place, "expected a name after '$', as in $gain");
    return {.kind = Literal::Kind::variable, .text = std::string(text.substr(1)), .place = place};
  }

  Literal list(int depth) {
    Literal result{.kind = Literal::Kind::list, .place = {at_ - 1, at_}};
    check_at(result.place, Limit::nesting, depth);
    sequence(']', [&] { result.items.push_back(value(depth)); });
    result.place.end = at_;
    return result;
  }

  // A backslash escapes only a quote or another backslash, so most paths need no escapes.
  Literal string() {
    const char quote = text_[at_];
    std::string content;
    for (std::size_t i = at_ + 1; i < text_.size(); ++i) {
      if (text_[i] == quote) {
        return {.kind = Literal::Kind::string, .text = content, .place = take(i + 1 - at_)};
      }
      if (text_[i] == '\0') throw PlacedError({i, i + 1}, "a string cannot hold a zero byte");
      const bool escape = text_[i] == '\\' && i + 1 < text_.size() &&
                          (text_[i + 1] == quote || text_[i + 1] == '\\');
      content += text_[escape ? ++i : i];
    }
    throw PlacedError({at_, text_.size()},
                      fmt::format("this string never ends; close it with {}", quote));
  }

  static double number(std::string_view text, Place place) {
    if (text[0] == '+' && text[1] != '-') text.remove_prefix(1);
    double result = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
    if (end == text.end() && error == std::errc{}) return result;
    if (end == text.end()) throw PlacedError(place, "this number is out of range");
    const std::string_view advice = *end == 'x' ? "give a size as two numbers, as in 640, 360"
                                    : *end == '/'
                                        ? "write a fraction in decimals, as in 0.25"
                                        : "write one like 2, -0.5 or 1e-3, or put text in quotes";
    throw PlacedError(place, fmt::format("this is not a number; {}", advice));
  }

  std::string_view text_;
  std::size_t at_;
  int call_count_ = 0;
  std::size_t read_until_ = 0;  // The end of the last thing that was not a space or a comment.
};

}  // namespace

std::vector<WrittenCall> read_calls(std::string_view text) { return Reader(text).chain(); }

}  // namespace gaso::chain

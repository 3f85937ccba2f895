#include "shader/source.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/error.hpp"
#include "shader/tokens.hpp"

namespace gaso::shader {
namespace {

int line_of(std::string_view text, std::string_view token) {
  return 1 + static_cast<int>(std::count(text.begin(), token.begin(), '\n'));
}

// Apart from white space.
bool starts_a_line(std::string_view text, std::string_view prefix) {
  for (auto at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at + 1)) {
    const std::size_t before = text.substr(0, at).find_last_not_of(" \t");
    if (before == std::string::npos || text[before] == '\n') return true;
  }
  return false;
}

}  // namespace

std::string Source::place(int line) const {
  return line == 0 || generated ? name : fmt::format("{}:{}", name, line);
}

void Source::reject(int line, std::string_view message) const {
  fail<UsageError>("{}: {}", place(line), message);
}

std::string with_plain_spaces(std::string text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  for (auto at = text.find(no_break); at != std::string::npos; at = text.find(no_break, at)) {
    text.replace(at, no_break.size(), " ");
  }
  return text;
}

Dialect dialect_of(std::string_view text) {
  if (starts_a_line(text, "//!HOOK")) return Dialect::mpv;
  const auto tokens = tokens_of(text);
  const auto has = [&](std::string_view word) {
    return std::ranges::find(tokens, word) != tokens.end();
  };
  if (has("local_size_x") || has("gl_GlobalInvocationID")) return Dialect::compute;
  if (has("mainImage") && !has("main")) return Dialect::shadertoy;
  // One file may hold both stages, behind #if.
  if (has("gl_Position") && std::ranges::count(tokens, "main") == 1) return Dialect::vertex;
  return Dialect::plain;
}

bool has_word(std::string_view text, std::string_view word) {
  return text.find(word) != std::string::npos && std::ranges::count(tokens_of(text), word) > 0;
}

void check_lengths(const Source& source) {
  check_expansion(source.text);
  constexpr int most_operators = 4000;
  std::vector<int> operators{0};  // In the current expression at each depth of parentheses.
  for (const std::string_view token : tokens_of(source.text)) {
    if (token == "(") operators.push_back(0);
    if (token == ")" && operators.size() > 1) operators.pop_back();
    if (token.find_first_of(",;{}#") == 0) operators.back() = 0;
    if (token.find_first_of("+-*/%&|^") == 0 && ++operators.back() > most_operators) {
      source.reject(line_of(source.text, token),
                    fmt::format("an expression has over {} operators; split it into statements",
                                most_operators));
    }
  }
}

std::optional<Version> version_of(std::string_view text) {
  const auto tokens = tokens_of(text);
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i] != "#" || tokens[i + 1] != "version") continue;
    Version version;
    std::from_chars(tokens[i + 2].begin(), tokens[i + 2].end(), version.number);
    version.es = version.number == 100 || (version.number >= 300 && version.number <= 320);
    version.line = line_of(text, tokens[i]);
    std::string_view last = tokens[i + 2];
    for (const char* profile : {"es", "core", "compatibility"}) {
      if (i + 3 < tokens.size() && tokens[i + 3] == profile) last = tokens[i + 3];
    }
    version.directive = {tokens[i].begin(), last.end()};
    return version;
  }
  return std::nullopt;
}

}  // namespace gaso::shader

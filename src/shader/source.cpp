#include "shader/source.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace gaso::shader {
namespace {

bool in_word(char c) { return starts_word(c) || is_digit(c); }

// glslang takes some hundreds of bytes for each token, before any operation can be counted.
std::size_t most_tokens() { return 20 * limit_of(Limit::operations); }

[[noreturn]] void reject_length() {
  fail<UsageError>(
      "the shader has over {} tokens once its macros are expanded; make repeated code a loop, "
      "or set GASO_MAX_OPERATIONS",
      most_tokens());
}

// Words and single marks, without comments and white space.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  const std::size_t most = most_tokens();
  std::size_t at = 0;
  while (at < text.size()) {
    if (tokens.size() > most) reject_length();
    const std::string_view rest = text.substr(at);
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (std::string_view(" \t\n\v\f\r").find(rest[0]) == std::string::npos) {
      if (in_word(rest[0])) length = std::ranges::find_if_not(rest, in_word) - rest.begin();
      tokens.push_back(rest.substr(0, length));
    }
    at += length;
  }
  return tokens;
}

int line_of(std::string_view text, std::string_view token) {
  return 1 + static_cast<int>(std::count(text.begin(), token.begin(), '\n'));
}

// Counts tokens after expansion. It errs on the low side: of several definitions it takes the
// shortest, and it counts an argument once however often it is used.
class MacroCounter {
 public:
  using Tokens = std::span<const std::string_view>;

  explicit MacroCounter(std::string_view text) : tokens_(tokens_of(text)) {
    for (auto token = tokens_.begin(); token != tokens_.end();) {
      if (*token != "#") {
        code_.push_back(*token++);
        continue;
      }
      std::size_t end = text.find('\n', token->data() - text.data());
      while (end != std::string::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
      const auto next = std::find_if(token + 1, tokens_.end(), [&](std::string_view other) {
        return static_cast<std::size_t>(other.data() - text.data()) > end;
      });
      if (next - token > 2 && token[1] == "define")
        macros_[token[2]].bodies.emplace_back(token + 3, next);
      token = next;
    }
  }

  void check() { count(code_, 0); }

 private:
  struct Macro {
    std::vector<Tokens> bodies;
    std::size_t count = 0;  // Once it has been reached.
  };

  std::size_t count(Tokens tokens, int depth) {
    constexpr int deepest = 1000;
    std::size_t total = 0;
    for (const std::string_view token : tokens) {
      const auto found = macros_.find(token);
      if (found != macros_.end() && found->second.count == 0 && depth < deepest) {
        found->second.count = 1;  // A macro is not expanded within itself.
        std::size_t least = SIZE_MAX;
        for (const Tokens body : found->second.bodies)
          least = std::min(least, count(body, depth + 1));
        found->second.count = std::max<std::size_t>(least, 1);
      }
      total = std::min(total + (found != macros_.end() ? found->second.count : 1), most_ + 1);
    }
    if (depth == 0 && total > most_) reject_length();
    return total;
  }

  std::size_t most_ = most_tokens();
  std::vector<std::string_view> tokens_;
  std::vector<std::string_view> code_;
  std::map<std::string_view, Macro> macros_;
};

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
  MacroCounter(source.text).check();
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

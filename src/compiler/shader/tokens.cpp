#include "shader/tokens.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace gaso::shader {
namespace {

using Tokens = std::span<const std::string_view>;

bool in_word(char c) { return starts_word(c) || is_digit(c); }

// glslang takes some hundreds of bytes for each token, before any operation can be counted.
std::size_t most_tokens() { return 20 * limit_of(Limit::operations); }

[[noreturn]] void reject_length() {
  fail<UsageError>(
      "the shader has over {} tokens once its macros are expanded; make repeated code a loop, "
      "or set GASO_MAX_OPERATIONS",
      most_tokens());
}

// Takes a list in parentheses from the front of `tokens`, and gives its items.
std::vector<Tokens> take_list(Tokens& tokens) {
  std::vector<Tokens> items;
  std::size_t start = 1, at = 1;
  for (int depth = 1; at < tokens.size() && depth > 0; ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth > 1 || (depth == 1 && tokens[at] != ",")) continue;
    items.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  tokens = tokens.subspan(at);
  return items;
}

// It ignores conditions: all code counts, and of several definitions it takes the shortest. It does
// not follow a macro whose name is passed to another.
class MacroCounter {
 public:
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
      if (next - token > 2 && token[1] == "define") define(token[2], {token + 3, next});
      token = next;
    }
  }

  double total() { return count(code_, {}, 0)[0]; }

 private:
  // The tokens of its own, and then the copies that it makes of each parameter.
  using Count = std::vector<double>;

  struct Definition {
    std::vector<Tokens> parameters;
    Tokens body;
  };

  struct Macro {
    std::vector<Definition> definitions;
    Count count;  // Once it has been reached.
  };

  void define(std::string_view name, Tokens body) {
    constexpr std::size_t most_parameters = 256;
    const bool has_list = !body.empty() && body[0] == "(" && body[0].begin() == name.end();
    std::vector<Tokens> parameters = has_list ? take_list(body) : std::vector<Tokens>();
    if (parameters.size() > most_parameters) parameters.resize(most_parameters);
    macros_[name].definitions.push_back({std::move(parameters), body});
  }

  const Count& count_of(Macro& macro, int depth) {
    if (!macro.count.empty()) return macro.count;
    macro.count = {1};  // A macro is not expanded within itself.
    const auto sum = [](const Count& of) { return std::accumulate(of.begin(), of.end(), 0.0); };
    std::optional<Count> least;
    for (const auto& [parameters, body] : macro.definitions) {
      Count one = count(body, parameters, depth);
      if (!least || sum(one) < sum(*least)) least = std::move(one);
    }
    return macro.count = least.value_or(macro.count);
  }

  Count count(Tokens tokens, std::span<const Tokens> parameters, int depth) {
    constexpr int deepest = 1000;
    if (depth > deepest) fail<UsageError>("the shader's macros are nested over {} deep", deepest);
    Count total(1 + parameters.size());
    while (!tokens.empty()) {
      const std::string_view token = tokens[0];
      tokens = tokens.subspan(1);
      const auto named = [&](Tokens name) { return !name.empty() && name[0] == token; };
      const auto parameter = std::ranges::find_if(parameters, named);
      const auto macro = macros_.find(token);
      if (parameter != parameters.end() || macro == macros_.end()) {
        ++total[parameter == parameters.end() ? 0 : 1 + parameter - parameters.begin()];
        continue;
      }
      const Count made = count_of(macro->second, depth + 1);
      total[0] += std::max(made[0], 1.0);
      if (made.size() == 1 || tokens.empty() || tokens[0] != "(") continue;
      for (std::size_t index = 1; const Tokens argument : take_list(tokens)) {
        // An argument is expanded even if it is not used.
        const double copies = index < made.size() ? std::max(made[index++], 1.0) : 1;
        const Count each = count(argument, parameters, depth + 1);
        for (std::size_t i = 0; i < total.size(); ++i) total[i] += copies * each[i];
      }
    }
    for (double& part : total) part = std::min(part, 1e18);
    return total;
  }

  std::vector<std::string_view> tokens_;
  std::vector<std::string_view> code_;
  std::map<std::string_view, Macro> macros_;
};

}  // namespace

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

void check_expansion(std::string_view text) {
  if (MacroCounter(text).total() > static_cast<double>(most_tokens())) reject_length();
}

}  // namespace gaso::shader

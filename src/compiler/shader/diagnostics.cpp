#include "shader/diagnostics.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace gaso::shader {
namespace {

constexpr std::size_t longest_shown_line = 160;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
    text.replace(at, from.size(), to);
  }
}

std::string_view line_of(std::string_view text, int number) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return number >= 1 && number <= std::ssize(lines) ? trimmed(lines[number - 1]) : "";
}

std::string reword(std::string message) {
  if (has_part(message, "Missing entry point")) {
    return "there is no main(); a filter is a fragment shader with a `void main()`";
  }
  if (has_part(message, "Recursion detected")) {
    return "a function calls itself, which GLSL does not allow; use a loop";
  }
  if (has_part(message, "memory exhausted")) {
    return "blocks or parentheses are nested too deeply";
  }
  // glslang would quote a single byte of the character.
  if (std::ranges::any_of(message, [](unsigned char c) { return c >= 0x80; })) {
    return "a character that is not ASCII stands outside a comment; remove or retype it";
  }
  if (message.starts_with("'#include'")) {
    return "#include is not supported yet; paste the file's text in its place";
  }
  if (message.starts_with("'hook' : no matching")) {
    return "the pass has no `vec4 hook()`, or `void hook()` if it is a //!COMPUTE pass";
  }
  if (message.starts_with("'gaso_color'")) {
    return "the expression must give a float, a vec3 or a vec4";
  }
  replace_all(message, "  ", " ");
  // Storage and precision, which glslang puts before the name of each type.
  for (const char* word : {"temp ", "global ", "smooth in ", "highp ", "mediump ", "lowp "}) {
    replace_all(message, fmt::format("' {}", word), "' ");
  }
  replace_all(message, "type ' ", "type '");
  replace_all(message, "'' : ", "");
  replace_all(message, "' : ", "': ");
  replace_all(message, "Linking fragment stage: ", "");
  replace_all(message, "Linking compute stage: ", "");
  return std::string(trimmed(message));
}

}  // namespace

Diagnostic first_error(std::string_view log) {
  constexpr std::string_view mark = "ERROR: ";
  if (const std::size_t at = log.find(mark); at != std::string::npos) {
    log.remove_prefix(at + mark.size());
  }
  log = log.substr(0, log.find('\n'));

  // "0:14: message", where 0 is the number of the source string.
  Diagnostic error;
  if (const std::size_t colon = log.find_first_not_of("0123456789");
      colon != 0 && colon != std::string::npos && log[colon] == ':') {
    const char* end = std::from_chars(log.begin() + colon + 1, log.end(), error.line).ptr;
    log = std::string_view(std::min(end + 1, log.end()), log.end());
  }
  error.message = reword(std::string(trimmed(log)));
  return error;
}

void report(const Source& source, const Diagnostic& error) {
  // After #line, the number no longer tells which line of the text it is.
  const bool renumbered = source.text.find("#line") != std::string::npos;
  const std::string_view line =
      source.generated || renumbered ? "" : line_of(source.text, error.line);
  if (line.empty() || line.size() > longest_shown_line) source.reject(error.line, error.message);
  source.reject(error.line, fmt::format("{}\n  {}", error.message, line));
}

}  // namespace gaso::shader

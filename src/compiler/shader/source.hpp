// The text of a shader, and messages that point into it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gaso::shader {

enum class Dialect : unsigned char { plain, mpv, shadertoy, compute, vertex };

struct Source {
  std::string name;  // How messages refer to it, such as "grain.glsl".
  std::string text;
  bool generated = false;  // The user never saw the text, so its lines mean nothing to them.

  // A format other than plain GLSL has its own language, and code before and after the user's.
  Dialect dialect = Dialect::plain;
  std::string prologue;
  std::string epilogue;

  // "grain.glsl:14", or the name alone for line 0.
  std::string place(int line) const;
  // Throws a UsageError that starts with the place.
  [[noreturn]] void reject(int line, std::string_view message) const;
};

// Makes no-break spaces, which code copied from a web page often has, ordinary ones.
std::string with_plain_spaces(std::string text);

Dialect dialect_of(std::string_view text);

// Outside comments.
bool has_word(std::string_view text, std::string_view word);

// Rejects code so long that glslang might run out of memory; or out of stack, since it recurses
// once for each operator of an expression.
void check_lengths(const Source& source);

struct Version {
  int number = 0;
  bool es = false;
  int line = 0;
  std::string_view directive;  // Its place in the text, from the `#` to the number or profile.
};

// What the `#version` line says, if there is one.
std::optional<Version> version_of(std::string_view text);

}  // namespace gaso::shader

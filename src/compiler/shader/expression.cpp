#include <algorithm>

#include "base/error.hpp"
#include "shader/shader.hpp"

namespace gaso::shader {
namespace {

// The expression is pasted into a shader, so it must not reach outside its parentheses.
void check_is_one_expression(const Source& source, std::string_view expression) {
  if (expression.find_first_not_of(" \t\n") == std::string::npos) {
    source.reject(0, "the expression is empty; try \"1.0 - c\", in which c is the pixel");
  }
  if (expression.find_first_of(";#{}") != std::string::npos) {
    source.reject(0,
                  "this takes one expression, without ';', '#' or braces; for statements, "
                  "write a file and use shader()");
  }
  int depth = 0;
  for (const char c : expression) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (depth < 0) source.reject(0, "a ')' has no '(' before it");
    if (depth == 0 && c == ',') {
      source.reject(0, "a ',' stands outside parentheses; write a colour as vec3(r, g, b)");
    }
  }
  if (depth > 0) source.reject(0, "a '(' is never closed");
}

std::string declaration_of(const Argument& argument) {
  const auto reject = [&](std::string_view why) {
    throw ArgumentError(argument.name, fmt::format("expr: '{}' {}", argument.name, why));
  };
  for (const char* taken : {"c", "uv", "image", "main"}) {
    if (argument.name == taken) reject("already means something in an expression; rename it");
  }
  if (argument.numbers.size() > 4) reject("has more numbers than a vec4 holds");
  std::string type = argument.image ? "sampler2D" : "float";
  if (argument.numbers.size() > 1) type = fmt::format("vec{}", argument.numbers.size());
  return fmt::format("uniform {} {};\n", type, argument.name);
}

}  // namespace

Source expression_source(std::string_view expression, const std::vector<Argument>& arguments) {
  Source source{.name = "expr", .generated = true};
  check_is_one_expression(source, expression);
  source.text = "#version 400\nuniform sampler2D image;\nin vec2 uv;\nout vec4 gaso_pixel;\n";
  for (const Argument& argument : arguments) source.text += declaration_of(argument);
  source.text += fmt::format(R"(
vec3 gaso_color(float v) {{ return vec3(v); }}
vec3 gaso_color(bool v) {{ return vec3(v); }}
vec3 gaso_color(vec3 v) {{ return v; }}
vec3 gaso_color(vec4 v) {{ return v.rgb; }}
void main() {{
  vec4 c = texture(image, uv);
  gaso_pixel.a = c.a;
  gaso_pixel.rgb = gaso_color(({}
  ));
}})",
                             expression);
  source.text = with_plain_spaces(std::move(source.text));
  return source;
}

}  // namespace gaso::shader

// The blocks of a user shader in the format of mpv and libplacebo.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "shader/shader.hpp"

namespace gaso::shader::mpv {

// In reverse Polish notation. It is known to leave one number.
struct Expression {
  std::vector<std::string> words;
  int line = 0;
};

struct Binding {
  std::string name;
  int line = 0;
};

// MAINPRESUB is called MAIN throughout.
struct Pass {
  int line = 0;  // Of its first directive.
  std::string description;
  std::vector<std::string> hooks;
  std::vector<Binding> bindings;
  std::string saved_as = "HOOKED";
  Expression when{{"1"}};
  std::array<Expression, 2> size{Expression{{"HOOKED.w"}}, Expression{{"HOOKED.h"}}};
  std::array<double, 2> offset{};
  bool aligns = false;
  std::optional<Blocks> blocks;
  std::string code;
  int code_line = 0;
};

// A TEXTURE or BUFFER block.
struct Data {
  std::string name;
  int line = 0;
  bool is_storage = false;
  std::string bytes;
};

struct TextureBlock : Data {
  std::vector<int> extents{1, 1};
  std::string format;
  bool nearest = true;
  ir::Border border = ir::Border::clamp;
};

struct BufferBlock : Data {
  struct Member {
    std::string type;
    std::string name;
    int length = 0;  // If it is an array.
    int line = 0;
  };

  std::vector<Member> members;
};

struct Parameter {
  std::string name;
  int line = 0;
  std::string type;  // "float", "int" or "uint".
  bool is_define = false;
  bool is_constant = false;          // Defines are too.
  std::vector<std::string> choices;  // The names of an enumeration's values.
  double low = -std::numeric_limits<float>::max();
  double high = std::numeric_limits<float>::max();
  double value = 0;
  std::string variable;  // If not empty, the `$name` that gives the value at each call.

  bool accepts(double number) const;
  // Such as "a whole number from 0 to 5".
  std::string accepted_values() const;
};

struct File {
  Source source;  // For messages; it has no text.
  std::vector<Pass> passes;
  std::vector<TextureBlock> textures;
  std::vector<BufferBlock> buffers;
  std::vector<Parameter> parameters;
};

// Throws UsageError.
File read_file(const Source& source);

// `value_of` gives each word that is neither a number nor an operator. If it gives nothing, so
// does this.
std::optional<float> evaluate(
    const Expression& expression,
    const std::function<std::optional<float>(const std::string& word)>& value_of);

std::string canonical_name(std::string_view texture);

}  // namespace gaso::shader::mpv

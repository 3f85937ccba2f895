#include "shader/mpv/file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/read_number.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"

namespace gaso::shader::mpv {
namespace {

constexpr std::string_view mark = "//!";
constexpr int most_threads = 1024;
constexpr int longest_block_side = 1024;

constexpr std::array<std::string_view, 16> hook_points{
    "RGB",          "LUMA",   "CHROMA",    "ALPHA",  "XYZ",     "CHROMA_SCALED",
    "ALPHA_SCALED", "NATIVE", "MAIN",      "LINEAR", "SIGMOID", "PREKERNEL",
    "POSTKERNEL",   "SCALED", "PREOUTPUT", "OUTPUT"};

// Players know an operator by its first character.
int operands_of(const std::string& word) {
  if (read_number(word)) return 0;
  return word[0] == '!' ? 1 : word.find_first_of("+-*/%<>=") == 0 ? 2 : 0;
}

float operate(char operation, float a, float b) {
  switch (operation) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%':
      return std::fmod(a, b);
    case '<':
      return a < b ? 1 : 0;
    case '>':
      return a > b ? 1 : 0;
    default:
      return std::abs(a - b) <= 1e-6F * std::max(std::abs(a), std::abs(b)) ? 1 : 0;
  }
}

struct Directive {
  std::string name;
  std::string text;  // The rest of the line.
  std::vector<std::string> words;
  int line = 0;
};

// Lines of directives, and all that follows up to the next.
struct Block {
  std::vector<Directive> directives;
  std::string body;
  int body_line = 0;
};

std::vector<Block> blocks_of(std::string_view text) {
  std::vector<Block> blocks;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (!trimmed(line).starts_with(mark)) {
      if (!blocks.empty()) blocks.back().body += line;
      continue;
    }
    if (blocks.empty() || !blocks.back().body.empty()) blocks.emplace_back();
    const std::string_view rest = trimmed(line).substr(mark.size());
    const std::string_view name = rest.substr(0, rest.find_first_of(white_space));
    const std::string_view others = trimmed(rest.substr(name.size()));
    blocks.back().directives.push_back(
        {std::string(name), std::string(others), words_of(others), number});
    blocks.back().body_line = number + 1;
  }
  return blocks;
}

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source) {}

  Pass pass(Block block) const {
    Pass pass{.line = block.directives[0].line,
              .code = std::move(block.body),
              .code_line = block.body_line};
    pass.when.line = pass.size[0].line = pass.size[1].line = pass.line;
    for (const Directive& directive : block.directives) {
      const std::string& name = directive.name;
      if (name == "DESC") {
        pass.description = directive.text;
      } else if (name == "HOOK") {
        pass.hooks.push_back(hook_point(directive));
      } else if (name == "BIND") {
        pass.bindings.push_back({canonical_name(name_in(directive)), directive.line});
      } else if (name == "SAVE") {
        pass.saved_as = canonical_name(name_in(directive));
      } else if (name == "WHEN") {
        pass.when = expression(directive);
      } else if (name == "WIDTH" || name == "HEIGHT") {
        pass.size[name == "WIDTH" ? 0 : 1] = expression(directive);
      } else if (name == "OFFSET") {
        read_offset(directive, pass);
      } else if (name == "COMPONENTS") {
        // As in libplacebo, a texture keeps all that its pass wrote.
        counts(directive, {1}, 4, "a number from 1 to 4");
      } else if (name == "COMPUTE") {
        pass.blocks = blocks(directive);
      } else {
        unknown(directive, "pass",
                {"DESC", "HOOK", "BIND", "SAVE", "WHEN", "WIDTH", "HEIGHT", "OFFSET", "COMPONENTS",
                 "COMPUTE"});
      }
    }
    return pass;
  }

  TextureBlock texture(const Block& block) const {
    TextureBlock texture{data(block)};
    for (const Directive& directive : std::span(block.directives).subspan(1)) {
      const std::string& name = directive.name;
      if (name == "SIZE") {
        texture.extents = counts(directive, {1, 2, 3}, max_extent, "one to three lengths");
      } else if (name == "FORMAT") {
        texture.format = directive.text;
      } else if (name == "FILTER") {
        texture.nearest = choice(directive, {"NEAREST", "LINEAR"}, "NEAREST or LINEAR") == 0;
      } else if (name == "BORDER") {
        constexpr std::array borders{ir::Border::clamp, ir::Border::wrap, ir::Border::symmetric};
        texture.border =
            borders.at(choice(directive, {"CLAMP", "REPEAT", "MIRROR"}, "CLAMP, REPEAT or MIRROR"));
      } else if (name != "STORAGE") {
        unknown(directive, "texture", {"SIZE", "FORMAT", "FILTER", "BORDER", "STORAGE"});
      }
    }
    if (texture.format.empty()) source_.reject(texture.line, "the texture has no //!FORMAT");
    return texture;
  }

  BufferBlock buffer(const Block& block) const {
    BufferBlock buffer{data(block)};
    for (const Directive& directive : std::span(block.directives).subspan(1)) {
      if (directive.name == "VAR") {
        buffer.members.push_back(member(directive));
      } else if (directive.name != "STORAGE") {
        unknown(directive, "buffer", {"VAR", "STORAGE"});
      }
    }
    return buffer;
  }

  Parameter parameter(const Block& block) const {
    Parameter parameter{.name = name_in(block.directives[0]), .line = block.directives[0].line};
    bool is_enumeration = false;
    for (const Directive& directive : std::span(block.directives).subspan(1)) {
      if (directive.name == "TYPE") {
        is_enumeration = read_type(directive, parameter);
      } else if (directive.name == "MINIMUM") {
        parameter.low = number(directive, directive.text, "a number");
      } else if (directive.name == "MAXIMUM") {
        parameter.high = number(directive, directive.text, "a number");
      } else if (directive.name != "DESC") {
        unknown(directive, "parameter", {"DESC", "TYPE", "MINIMUM", "MAXIMUM"});
      }
    }
    if (parameter.type.empty()) source_.reject(parameter.line, "the parameter has no //!TYPE");
    if (parameter.type != "float") {
      parameter.low = std::max(parameter.low, parameter.type == "int" ? -0x1p31 : 0);
      parameter.high = std::min(parameter.high, (parameter.type == "int" ? 0x1p31 : 0x1p32) - 1);
    }
    if (is_enumeration) {
      parameter.choices = words_of(block.body);
      if (parameter.choices.empty() || !std::ranges::all_of(parameter.choices, is_word)) {
        source_.reject(block.body_line, "an ENUM is followed by its names, one to a line");
      }
      parameter.low = 0;
      parameter.high = static_cast<double>(parameter.choices.size() - 1);
      return parameter;
    }
    parameter.value = read_number(trimmed(block.body)).value_or(NAN);
    if (!parameter.accepts(parameter.value)) {
      source_.reject(block.body_line, fmt::format("the default of '{}' must be {}", parameter.name,
                                                  parameter.accepted_values()));
    }
    return parameter;
  }

 private:
  [[noreturn]] void expected(const Directive& directive, std::string_view what) const {
    source_.reject(directive.line,
                   fmt::format("//!{} takes {}, not '{}'", directive.name, what, directive.text));
  }

  [[noreturn]] void unknown(const Directive& directive, std::string_view block,
                            const std::vector<std::string_view>& known) const {
    source_.reject(directive.line,
                   fmt::format("a {} has no directive //!{}{}", block, directive.name,
                               did_you_mean(directive.name, known)));
  }

  const std::string& name_in(const Directive& directive) const {
    if (!is_word(directive.text)) expected(directive, "one name");
    return directive.text;
  }

  double number(const Directive& directive, std::string_view word, std::string_view what) const {
    const std::optional<double> found = read_number(word);
    if (!found || !std::isfinite(static_cast<float>(*found))) expected(directive, what);
    return *found;
  }

  std::vector<int> counts(const Directive& directive, const std::vector<std::size_t>& how_many,
                          int highest, std::string_view what) const {
    if (std::ranges::count(how_many, directive.words.size()) == 0) expected(directive, what);
    std::vector<int> found;
    for (const std::string& word : directive.words) {
      const double count = number(directive, word, what);
      if (count < 1 || count > highest || count != std::floor(count)) expected(directive, what);
      found.push_back(static_cast<int>(count));
    }
    return found;
  }

  std::size_t choice(const Directive& directive, const std::vector<std::string_view>& words,
                     std::string_view what) const {
    const auto found = std::ranges::find(words, directive.text);
    if (found == words.end()) expected(directive, what);
    return found - words.begin();
  }

  std::string hook_point(const Directive& directive) const {
    std::string point = canonical_name(name_in(directive));
    if (std::ranges::count(hook_points, point) == 0) {
      source_.reject(directive.line, fmt::format("there is no hook point '{}'{}", point,
                                                 did_you_mean(point, hook_points)));
    }
    return point;
  }

  Expression expression(const Directive& directive) const {
    constexpr std::string_view what = "an expression in reverse Polish, such as 'HOOKED.w 2 *'";
    int depth = 0;
    for (const std::string& word : directive.words) {
      if (depth < operands_of(word)) expected(directive, what);
      depth += 1 - operands_of(word);
    }
    if (depth != 1) expected(directive, what);
    return {directive.words, directive.line};
  }

  void read_offset(const Directive& directive, Pass& pass) const {
    constexpr std::string_view what = "two numbers, or ALIGN";
    if (directive.text == "ALIGN") {
      pass.aligns = true;
      return;
    }
    if (directive.words.size() != 2) expected(directive, what);
    for (int axis = 0; axis < 2; ++axis) {
      pass.offset[axis] = number(directive, directive.words[axis], what);
      if (std::abs(pass.offset[axis]) > max_extent) expected(directive, what);
    }
  }

  Blocks blocks(const Directive& directive) const {
    const std::vector<int> sides =
        counts(directive, {2, 4}, longest_block_side,
               fmt::format("a block's width and height, up to {}, and perhaps those of its threads",
                           longest_block_side));
    const Blocks blocks{{sides[0], sides[1]}, {sides[sides.size() - 2], sides.back()}};
    if (blocks.threads.width * blocks.threads.height > most_threads) {
      expected(directive, fmt::format("at most {} threads", most_threads));
    }
    return blocks;
  }

  Data data(const Block& block) const {
    const Directive& first = block.directives[0];
    Data data{name_in(first), first.line,
              std::ranges::count(block.directives, "STORAGE", &Directive::name) > 0};
    int line = block.body_line;
    std::optional<int> high;
    for (const char c : block.body) {
      line += c == '\n' ? 1 : 0;
      if (white_space.find(c) != std::string_view::npos) continue;
      const char letter = static_cast<char>(c | 0x20);
      if (!is_digit(c) && (letter < 'a' || letter > 'f')) {
        source_.reject(line, fmt::format("the data of '{}' must be hexadecimal", data.name));
      }
      const int digit = is_digit(c) ? c - '0' : letter - 'a' + 10;
      if (high) data.bytes += static_cast<char>(*high * 16 + digit);
      high = high ? std::nullopt : std::optional(digit);
    }
    if (high)
      source_.reject(first.line, fmt::format("the data of '{}' ends in half a byte", data.name));
    return data;
  }

  BufferBlock::Member member(const Directive& directive) const {
    constexpr std::string_view what = "a type and a name, such as 'vec2 taps[4]'";
    std::string text = directive.text;
    std::ranges::replace_if(text, [](char c) { return c == '[' || c == ']' || c == ';'; }, ' ');
    const std::vector<std::string> words = words_of(text);
    if (words.size() < 2 || words.size() > 3 || !is_word(words[1])) expected(directive, what);
    if (words.size() == 2 && directive.text.find('[') != std::string::npos)
      expected(directive, what);
    const double length = words.size() == 3 ? number(directive, words[2], what) : 0;
    if (words.size() == 3 && (length < 1 || length > max_extent)) expected(directive, what);
    return {words[0], words[1], static_cast<int>(length), directive.line};
  }

  // Returns whether it is an enumeration.
  bool read_type(const Directive& directive, Parameter& parameter) const {
    std::span<const std::string> words = directive.words;
    const auto takes = [&](std::string_view word) {
      if (words.empty() || words[0] != word) return false;
      words = words.subspan(1);
      return true;
    };
    const bool is_enumeration = takes("ENUM");
    parameter.is_define = takes("DEFINE");
    parameter.is_constant = parameter.is_define || (!takes("DYNAMIC") && takes("CONSTANT"));
    parameter.type = parameter.is_define || takes("int") ? "int"
                     : takes("uint")                     ? "uint"
                     : takes("float")                    ? "float"
                                                         : "";
    if (parameter.type.empty() || !words.empty() || (is_enumeration && parameter.type != "int")) {
      expected(directive, "DEFINE, ENUM DEFINE, ENUM int, or float, int or uint");
    }
    return is_enumeration;
  }

  const Source& source_;
};

}  // namespace

bool Parameter::accepts(double number) const {
  return number >= low && number <= high && (type == "float" || number == std::floor(number));
}

std::string Parameter::accepted_values() const {
  if (!choices.empty()) return fmt::format("one of {}", fmt::join(choices, ", "));
  std::string text = type == "float" ? "a number" : "a whole number";
  const bool has_low = low > -0x1p31;
  const bool has_high = high < 0x1p31 - 1;
  if (has_low && has_high) return fmt::format("{} from {} to {}", text, low, high);
  if (has_low) return fmt::format("{} of at least {}", text, low);
  return has_high ? fmt::format("{} of at most {}", text, high) : text;
}

File read_file(const Source& source) {
  File file{.source = {source.name}};
  const Reader reader(file.source);
  std::vector<Block> blocks = blocks_of(source.text);
  if (blocks.empty()) {
    source.reject(0, "only mpv shaders run as a list, and this has no //!HOOK; join it with '|'");
  }
  for (Block& block : blocks) {
    const std::string kind = block.directives[0].name;
    if (kind == "TEXTURE") {
      file.textures.push_back(reader.texture(block));
    } else if (kind == "BUFFER") {
      file.buffers.push_back(reader.buffer(block));
    } else if (kind == "PARAM") {
      file.parameters.push_back(reader.parameter(block));
    } else {
      file.passes.push_back(reader.pass(std::move(block)));
      check_limit(Limit::passes, std::ssize(file.passes), source.name);
    }
  }
  return file;
}

std::optional<float> evaluate(
    const Expression& expression,
    const std::function<std::optional<float>(const std::string& word)>& value_of) {
  std::vector<float> stack;
  for (const std::string& word : expression.words) {
    if (operands_of(word) == 1) {
      stack.back() = stack.back() == 0 ? 1 : 0;
    } else if (operands_of(word) == 2) {
      const float last = stack.back();
      stack.pop_back();
      stack.back() = operate(word[0], stack.back(), last);
    } else if (const auto number = starts_word(word[0]) ? std::nullopt : read_number(word)) {
      stack.push_back(static_cast<float>(*number));
    } else if (const std::optional<float> value = value_of(word)) {
      stack.push_back(*value);
    } else {
      return std::nullopt;
    }
  }
  return stack.back();
}

std::string canonical_name(std::string_view texture) {
  return std::string(texture == "MAINPRESUB" ? "MAIN" : texture);
}

}  // namespace gaso::shader::mpv

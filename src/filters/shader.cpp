// Filters that the user writes in GLSL.
#include "shader/shader.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "filters/names.hpp"
#include "filters/registry.hpp"
#include "filters/user_result.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;

void flatten(const Literal& value, std::vector<double>& numbers) {
  if (value.kind == Literal::Kind::list) {
    for (const Literal& item : value.items) flatten(item, numbers);
  } else if (value.kind == Literal::Kind::number) {
    numbers.push_back(value.number);
  } else if (is_boolean(value)) {
    numbers.push_back(value.text == "true" ? 1 : 0);
  } else if (value.kind == Literal::Kind::variable) {
    throw PlacedError(value.place, "a $name cannot be in a list; let it stand for the whole list");
  } else {
    throw PlacedError(value.place, fmt::format("a uniform takes numbers, true or false, not {}; "
                                               "put a file's name in quotes",
                                               to_text(value)));
  }
}

bool is_image(const Context& context, const Literal& value) {
  return value.is_variable() ? context.names.is_input(value.text)
                             : value.is_text() && !is_boolean(value);
}

void check_name(const Context& context, const Literal& word) {
  try {
    context.names.picture(word, context.folder);
  } catch (const PlacedError& error) {
    throw PlacedError(word.place, fmt::format("a uniform takes numbers, true, false or an image, "
                                              "and {}",
                                              error.what()));
  }
}

std::vector<shader::Argument> uniform_arguments(const Context& context, const Arguments& given) {
  std::vector<shader::Argument> arguments;
  for (const Argument& other : given.others()) {
    shader::Argument& argument = arguments.emplace_back(shader::Argument{other.name});
    if (is_image(context, other.value)) {
      if (other.value.kind == Literal::Kind::word) check_name(context, other.value);
      argument.image = [&] { return other_picture(context, other.value); };
    } else if (other.value.is_variable()) {
      argument.variable = other.value.text;
    } else {
      flatten(other.value, argument.numbers);
    }
  }
  return arguments;
}

// Marks the argument that an error of `action` is about.
template <class Action>
Picture with_places(const Arguments& arguments, const Action& action) {
  try {
    return action();
  } catch (const shader::ArgumentError& error) {
    const auto others = arguments.others();
    const Argument& wrong = *std::ranges::find(others, error.argument(), &Argument::name);
    throw PlacedError({wrong.name_place.begin, wrong.value.place.end}, error.what());
  }
}

Picture run_file(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::string& name = arguments.text("file");
  return with_places(arguments, [&] {
    shader::Call call{.output = result_layout(input.layout, arguments)};
    call.source = {name, shader::with_plain_spaces(read_text_file(context.folder / name))};
    call.arguments = uniform_arguments(context, arguments);
    return shader::apply(context.graph, input, call, context.cache);
  });
}

Picture run_expression(const Context& context, const Picture& input, const Arguments& arguments) {
  return with_places(arguments, [&] {
    shader::Call call{.arguments = uniform_arguments(context, arguments), .output = input.layout};
    call.source = shader::expression_source(arguments.text("expression"), call.arguments);
    return shader::apply(context.graph, input, call, context.cache);
  });
}

void check_not_yuv(const Literal& value) {
  if (!Format::parse(value.text).is_yuv()) return;
  fail<UsageError>("a shader cannot write YUV such as {}; use gray or RGB", value.text);
}

}  // namespace

std::vector<Filter> shader_filters() {
  return {
      {.name = "shader",
       .summary = "Runs a GLSL fragment shader, whose first sampler2D is the input.",
       .parameters = {{.name = "file", .kind = Kind::file, .help = "The shader's source."},
                      result_width_parameter(),
                      result_height_parameter(),
                      result_format_parameter("The format of the result, other than YUV.",
                                              check_not_yuv),
                      {.name = "fast",
                       .kind = Kind::boolean,
                       .help = "Permits approximate functions, so that devices may differ.",
                       .fallback = "false"}},
       .others = "Its uniforms by name: a number, a list, a $name, or a sampler's image.",
       .example = "shader(\"sharpen.glsl\", gain=2)",
       .apply = run_file},
      {.name = "expr",
       .summary = "Computes each pixel's colour by a GLSL expression, and leaves alpha alone.",
       .parameters = {{.name = "expression",
                       .kind = Kind::text,
                       .help =
                           "Gives a float, vec3 or vec4 from the pixel c, a vec4, and its uv."}},
       .others = "Names for the expression: a number, a list of 2 to 4, a $name, or an image.",
       .example = "expr(\"1.0 - c\")",
       .apply = run_expression},
  };
}

}  // namespace gaso::filters

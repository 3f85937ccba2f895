// Filters that the user writes in GLSL.
#include "shader/shader.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/suggest.hpp"
#include "filters/mpv/player.hpp"
#include "filters/names.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resized_size.hpp"
#include "filters/user_result.hpp"
#include "filters/yuv/routes.hpp"
#include "shader/shadertoy.hpp"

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

const Argument* other_named(const Arguments& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments.others(), name, &Argument::name);
  return found == arguments.others().end() ? nullptr : &*found;
}

// `scale` is no parameter of the filter, so that a shader may have one of that name.
Layout scaled_layout(const Picture& input, const Arguments& arguments, const Argument* scale) {
  Layout layout = result_layout(input.layout, arguments);
  if (scale == nullptr) return layout;
  const Literal& value = scale->value;
  if (value.kind != Literal::Kind::number || value.number <= 0) {
    throw PlacedError(
        value.place, fmt::format("shader: scale must be a number above 0, not {}", to_text(value)));
  }
  if (arguments.has("width") || arguments.has("height")) {
    throw PlacedError(value.place, "shader: give either scale, or width and height");
  }
  const Size size = resized_size(size_of(input), {.scale = value.number}, max_extent);
  layout.width = size.width;
  layout.height = size.height;
  return layout;
}

void set_parameter(const shader::Source& source, shader::mpv::Parameter& parameter,
                   const Literal& value) {
  const auto reject = [&](std::string_view why) {
    throw shader::ArgumentError(parameter.name,
                                fmt::format("{}: '{}' {}", source.name, parameter.name, why));
  };
  if (value.is_variable()) {
    if (parameter.is_constant) reject("is compiled in, so it cannot be a $name");
    parameter.variable = value.text;
    return;
  }
  const auto choice = std::ranges::find(parameter.choices, value.text);
  parameter.value = value.kind == Literal::Kind::number ? value.number : NAN;
  if (is_boolean(value)) parameter.value = value.text == "true" ? 1 : 0;
  if (choice != parameter.choices.end()) {
    parameter.value = static_cast<double>(choice - parameter.choices.begin());
  }
  if (parameter.accepts(parameter.value)) return;
  reject(fmt::format("must be {}, not {}", parameter.accepted_values(), to_text(value)));
}

shader::Setting setting_of(const shader::mpv::Parameter& parameter) {
  using enum shader::Setting::Kind;
  return {.name = parameter.name,
          .kind = !parameter.choices.empty()  ? choice
                  : parameter.type == "float" ? real
                                              : whole,
          .values = {parameter.value},
          .low = parameter.low,
          .high = parameter.high,
          .choices = parameter.choices,
          .may_vary = !parameter.is_constant};
}

Picture run_mpv(const Context& context, const Picture& input, const Arguments& arguments,
                std::span<const shader::Source> sources) {
  std::vector<shader::mpv::File> files;
  std::vector<std::string_view> names;
  std::int64_t passes = 0;
  for (const shader::Source& source : sources) {
    passes += std::ssize(files.emplace_back(shader::mpv::read_file(source)).passes);
    check_limit(Limit::passes, passes, "a set of shaders");
  }
  for (shader::mpv::File& file : files) {
    for (shader::mpv::Parameter& parameter : file.parameters) {
      if (parameter.name == "fast" && arguments.boolean("fast")) {
        file.source.reject(parameter.line,
                           "fast=true is gaso's own argument; rename this parameter to set it");
      }
      find_or_add<std::string_view>(names, parameter.name);
      const Argument* given = other_named(arguments, parameter.name);
      if (given != nullptr) set_parameter(file.source, parameter, given->value);
      if (parameter.variable.empty()) context.names.settings().push_back(setting_of(parameter));
    }
  }
  const Argument* scale = nullptr;
  for (const Argument& other : arguments.others()) {
    if (std::ranges::count(names, other.name) > 0) continue;
    if (other.name == "scale") {
      scale = &other;
      continue;
    }
    std::string advice = names.empty() ? "" : "; it has " + in_prose(names, "and");
    names.insert(names.end(), {"scale", "width", "height", "format"});
    if (std::string near = did_you_mean(other.name, names); !near.empty()) advice = std::move(near);
    throw shader::ArgumentError(
        other.name,
        fmt::format("{} has no parameter '{}'{}", sources.size() == 1 ? sources[0].name : "the set",
                    other.name, advice));
  }
  return mpv::play(context, input, scaled_layout(input, arguments, scale), files);
}

Picture add_stages(const Context& context, const shader::Call& call, const Arguments& arguments) {
  const graph::StageId first = context.graph.size();
  Picture result = shader::add_stages(context.graph, call, context.cache);
  if (!arguments.has("width") && !arguments.has("height"))
    context.graph.adopt_extent(first, *call.input);
  return result;
}

Picture run_sources(const Context& context, const Picture& input, const Arguments& arguments) {
  const Literal& file = arguments["file"];
  std::vector<shader::Source> sources;
  for (const Literal& name : file.entries()) {
    sources.push_back({name.text, shader::with_plain_spaces(
                                      context.folder.read_text(name.text, Limit::shader_bytes))});
  }
  const shader::Dialect dialect = shader::dialect_of(sources[0].text);
  if (sources.size() > 1 || dialect == shader::Dialect::mpv) {
    return with_places(arguments, [&] { return run_mpv(context, input, arguments, sources); });
  }
  if (input.layout.format.is_yuv()) {
    const yuv::Call call{find_filter("shader"), context, input, arguments};
    return arguments.has("format") ? yuv::stay_in_rgb(call) : call.through_rgb();
  }
  return with_places(arguments, [&] {
    shader::Call call{.source = std::move(sources[0]),
                      .arguments = uniform_arguments(context, arguments),
                      .output = result_layout(input.layout, arguments),
                      .input = input,
                      .settings = &context.names.settings()};
    if (dialect != shader::Dialect::shadertoy) return add_stages(context, call, arguments);
    call.output = scaled_layout(input, arguments, other_named(arguments, "scale"));
    std::erase_if(call.arguments,
                  [](const shader::Argument& other) { return other.name == "scale"; });
    return shader::apply_shadertoy(context.graph, std::move(call), context.cache);
  });
}

Picture run_file(const Context& context, const Picture& input, const Arguments& arguments) {
  const bool outer = context.graph.allows_estimates();  // YUV comes here twice.
  context.graph.allow_estimates(arguments.boolean("fast"));
  Picture result = run_sources(context, input, arguments);
  context.graph.allow_estimates(outer);
  return result;
}

Picture run_expression(const Context& context, const Picture& input, const Arguments& arguments) {
  return with_places(arguments, [&] {
    shader::Call call{.arguments = uniform_arguments(context, arguments),
                      .output = input.layout,
                      .input = input,
                      .settings = &context.names.settings()};
    call.source = shader::expression_source(arguments.text("expression"), call.arguments);
    return add_stages(context, call, arguments);
  });
}

void check_files(const Literal& value) {
  const auto is_name = [](const Literal& item) {
    return item.kind == Literal::Kind::string && !item.text.empty();
  };
  if (is_name(value) || (!value.items.empty() && std::ranges::all_of(value.items, is_name))) return;
  fail<UsageError>("file must be a file name in quotes, or a list of them");
}

void check_not_yuv(const Literal& value) {
  if (!Format::parse(value.text).is_yuv()) return;
  fail<UsageError>("a shader cannot write YUV such as {}; use gray or RGB", value.text);
}

}  // namespace

std::vector<Filter> shader_filters() {
  return {
      {.name = "shader",
       .summary = "Runs a GLSL fragment shader, an mpv user shader or a Shadertoy shader.",
       .parameters = {{.name = "file",
                       .kind = Kind::file,
                       .help = "The shader's source, or a list of mpv shaders that run as one set.",
                       .check = check_files},
                      result_width_parameter(),
                      result_height_parameter(),
                      result_format_parameter("The format of the result, other than YUV.",
                                              check_not_yuv),
                      {.name = "fast",
                       .kind = Kind::boolean,
                       .help = "Permits approximate functions, so that devices may differ.",
                       .fallback = "false"}},
       .others = "Its uniforms or parameters by name: a number, a list, a $name, or a sampler's "
                 "image. For mpv and Shadertoy, scale multiplies the size.",
       .example = "shader(\"sharpen.glsl\", gain=2)",
       .apply = run_file,
       .takes_yuv = true},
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

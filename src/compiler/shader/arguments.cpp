#include "shader/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/suggest.hpp"

namespace gaso::shader {
namespace {

// Arguments of these names describe the filter's result, and never reach a uniform.
constexpr std::array<std::string_view, 4> reserved_names{"width", "height", "format", "fast"};

std::string count_of(std::size_t count) {
  return count == 1 ? "one number" : fmt::format("{} numbers", count);
}

// What the scalar takes, if `number` is not among it.
std::string_view misfit(Scalar scalar, double number) {
  const auto is_whole_in = [&](double low, double high) {
    return number == std::trunc(number) && number >= low && number <= high;
  };
  switch (scalar) {
    case Scalar::boolean:
      return is_whole_in(0, 1) ? "" : "true or false";
    case Scalar::signed_int:
      return is_whole_in(-0x1p31, 0x1p31 - 1) ? "" : "whole numbers that fit an int";
    case Scalar::unsigned_int:
      return is_whole_in(0, 0x1p32 - 1) ? "" : "whole numbers that fit a uint";
    default:
      return std::abs(number) <= std::numeric_limits<float>::max() ? ""
                                                                   : "numbers that fit a float";
  }
}

ir::Value variable_value(ir::Builder& builder, const std::string& variable, const Type& type,
                         int index) {
  const Scalar scalar = type.scalars[index];
  const ir::Value value =
      builder.uniform({.type = scalar == Scalar::real ? ir::Type::f32 : ir::Type::i32,
                       .variable = variable,
                       .component = index,
                       .components = type.size()});
  return scalar == Scalar::boolean ? !ir::equal(value, 0) : value;
}

}  // namespace

ir::Values uniform_values(ir::Builder& builder, const Call& call, const Argument& argument,
                          const Type& type) {
  const std::string wanted = count_of(type.scalars.size());
  if (argument.image) reject(call, argument, fmt::format("takes {}, not a file", wanted));
  if (argument.variable.empty() && argument.numbers.size() != type.scalars.size()) {
    reject(call, argument,
           fmt::format("takes {}, but was given {}", wanted, count_of(argument.numbers.size())));
  }
  ir::Values values;
  for (int i = 0; i < type.size(); ++i) {
    if (!argument.variable.empty()) {
      values.push_back(variable_value(builder, argument.variable, type, i));
      continue;
    }
    const double number = argument.numbers[i];
    if (const std::string_view takes = misfit(type.scalars[i], number); !takes.empty()) {
      reject(call, argument, fmt::format("takes {}, not {}", takes, number));
    }
    values.push_back(builder.constant(ir_type(type.scalars[i]), number));
  }
  return values;
}

std::string example_call(const Call& call, std::string_view name, std::string_view value) {
  return fmt::format("shader(\"{}\", {}={})", call.source.name, name, value);
}

std::string missing_value(const Call& call, std::string_view name, const Type& type) {
  if (name.starts_with("gl_")) {
    return fmt::format("{} belongs to a graphics pipeline, and has no value here", name);
  }
  if (std::ranges::count(reserved_names, name) != 0) {
    return fmt::format(
        "uniform '{0}' has no value, and {0}= sets the filter's own option; rename "
        "the uniform, or use textureSize() for the input's size",
        name);
  }
  const std::string value =
      type.size() == 1 ? "NUMBER" : fmt::format("[{}]", count_of(type.scalars.size()));
  return fmt::format("uniform '{}' has no value; pass one as {}", name,
                     example_call(call, name, value));
}

void reject(const Call& call, const Argument& argument, std::string_view message) {
  throw ArgumentError(argument.name,
                      fmt::format("{}: '{}' {}", call.source.name, argument.name, message));
}

void reject_unknown(const Call& call, const Argument& argument, std::vector<std::string> uniforms) {
  std::string list;
  for (const std::string& name : uniforms) list += (list.empty() ? "; it has " : ", ") + name;
  uniforms.insert(uniforms.end(), reserved_names.begin(), reserved_names.end());
  const std::string suggestion = did_you_mean(argument.name, uniforms);
  throw ArgumentError(argument.name,
                      fmt::format("{} has no uniform '{}'{}", call.source.name, argument.name,
                                  suggestion.empty() ? list : suggestion));
}

}  // namespace gaso::shader

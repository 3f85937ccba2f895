#include "filters/numbers.hpp"

#include "base/error.hpp"
#include "graph/levels.hpp"
#include "image/layout.hpp"

namespace gaso::filters {

ir::Value number_value(ir::Builder& builder, const Literal& argument, int index, int count) {
  if (argument.is_variable()) {
    return builder.uniform({.type = ir::Type::f32,
                            .variable = argument.text,
                            .component = index,
                            .components = count});
  }
  const std::vector<double> numbers = numbers_in(argument);
  return builder.constant(ir::Type::f32, numbers.at(numbers.size() == 1 ? 0 : index));
}

void check_channel_count(const Arguments& arguments, std::string_view name, const Format& format) {
  if (arguments[name].is_variable()) return;
  const auto count = std::ssize(arguments.numbers(name));
  if (count == 1 || count == format.channel_count()) return;
  arguments.reject(name, fmt::format("{} has {} numbers, but its input is {}; give one number for "
                                     "all channels or one for each, or convert the image first",
                                     name, count, format.name()));
}

double for_channel(const Literal& argument, int channel) {
  const std::vector<double> numbers = numbers_in(argument);
  return numbers[numbers.size() == 1 ? 0 : channel];
}

ir::Value nearest_sample(ir::Value value, SampleType type) {
  if (is_float(type)) return graph::quantize(value, type);
  const double top = full_scale(type);
  return to_int(clamp(value + (0.5 + top * 0x1p-22), 0, top + 0.75));
}

}  // namespace gaso::filters

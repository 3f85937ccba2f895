#include "filters/user_result.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

constexpr std::string_view otherwise = "the input's";

Parameter extent(std::string_view name, std::string_view help) {
  Parameter parameter = pixels(name, 1, help);
  parameter.otherwise = otherwise;
  return parameter;
}

}  // namespace

Parameter result_width_parameter() { return extent("width", "The width of the result."); }
Parameter result_height_parameter() { return extent("height", "The height of the result."); }

Parameter result_format_parameter(std::string_view help, void (*check)(const Literal&)) {
  return {
      .name = "format", .kind = Kind::format, .help = help, .otherwise = otherwise, .check = check};
}

Layout result_layout(Layout input, const Arguments& arguments) {
  if (arguments.has("width")) input.width = arguments.integer("width");
  if (arguments.has("height")) input.height = arguments.integer("height");
  if (arguments.has("format")) input = in_format(input, arguments.format("format"));
  return input;
}

}  // namespace gaso::filters

// Filters that move pixels without changing them.
#include "filters/varying/geometry.hpp"
#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resized_size.hpp"
#include "filters/video/fields.hpp"
#include "filters/window.hpp"
#include "filters/yuv/geometry.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;

Picture cut_out(graph::Graph& graph, const Picture& input, int left, int top, Size size) {
  if (size == size_of(input)) return input;
  graph::StageBuilder stage(graph, "crop", size);
  const Value x = stage.x() + stage.place(0, left);
  const Value y = stage.y() + stage.place(1, top);
  const graph::StageId kept = stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside));
  return video::with_rows_moved(like(input, graph, kept), top);
}

// Checks one axis of a rectangle against the image's `extent`.
void check_fit(const Arguments& arguments, const Layout& image, int extent, std::string_view origin,
               std::string_view length) {
  const bool is_known = arguments.has(origin) && !arguments[origin].is_variable();
  const int start = is_known ? arguments.integer(origin) : 0;
  if (start + arguments.integer(length) <= extent) return;
  const bool starts_outside = start >= extent;
  const std::string_view culprit = starts_outside ? origin : length;
  arguments.reject(culprit, fmt::format("the rectangle does not fit in its {}x{} input; {} can be "
                                        "at most {} here",
                                        image.width, image.height, culprit,
                                        starts_outside ? extent - 1 : extent - start));
}

Size checked_size(const Arguments& arguments, const Layout& image) {
  check_fit(arguments, image, image.width, "x", "width");
  check_fit(arguments, image, image.height, "y", "height");
  return {arguments.integer("width"), arguments.integer("height")};
}

Picture crop(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size size = checked_size(arguments, input.layout);
  if (arguments["x"].is_variable() || arguments["y"].is_variable()) {
    return varying::crop(context, input, arguments);
  }
  return cut_out(context.graph, input, arguments.integer("x"), arguments.integer("y"), size);
}

Picture center_crop(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size size = checked_size(arguments, input.layout);
  return cut_out(context.graph, input, half_of(input.layout.width - size.width),
                 half_of(input.layout.height - size.height), size);
}

Picture flip(const Context& context, const Picture& input, const Arguments& arguments) {
  const Layout& layout = input.layout;
  const std::string& axis = arguments.text("axis");
  const graph::Number when = number_of(arguments["when"]);
  if (when == graph::Number{0}) return input;
  graph::StageBuilder stage(context.graph, "flip", {layout.width, layout.height});
  const Value kept = equal(value_of(stage, when, ir::Type::i32, {0, 1}), 0);
  Value x = stage.x();
  Value y = stage.y();
  if (axis != "y") x = select(kept, x, stage.place(0, layout.width - 1) - x);
  if (axis != "x") y = select(kept, y, stage.extent(1, layout.height) - 1 - y);
  return video::with_rows_moved(
      {layout, {stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside))}},
      axis == "x" ? 0 : layout.height - 1);
}

Picture transpose(const Context& context, const Picture& input, const Arguments&) {
  graph::StageBuilder stage(context.graph, "transpose", {input.layout.height, input.layout.width});
  const Value x = stage.y();
  const Value y = stage.x();
  return with_axes_swapped(like(
      input, context.graph, stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside))));
}

Picture pad(const Context& context, const Picture& input, const Arguments& arguments) {
  const int left = arguments.integer("left");
  const int top = arguments.integer("top");
  const Size size{left + input.layout.width + arguments.integer("right"),
                  top + input.layout.height + arguments.integer("bottom")};
  if (std::max(size.width, size.height) > max_extent) {
    fail<UsageError>("pad would make its {}x{} input {}x{}; a side can be at most {}",
                     input.layout.width, input.layout.height, size.width, size.height, max_extent);
  }
  return padded(context.graph, input, left, top, size, arguments);
}

void check_fill_or_border(const Arguments& arguments) {
  if (!arguments.has("border") || arguments["fill"].place.empty()) return;
  arguments.reject("border", "a border takes the place of the fill; give only one of them");
}

}  // namespace

std::vector<Filter> geometry_filters() {
  const auto of_rectangle = [](std::string_view name, int least, std::string_view help) {
    Parameter parameter = pixels(name, least, help);
    parameter.variable = true;
    return parameter;
  };
  const Parameter width = of_rectangle("width", 1, "The rectangle's width.");
  const Parameter height = of_rectangle("height", 1, "The rectangle's height.");
  Parameter border = border_parameter();
  border.fallback = "";
  border.otherwise = "the fill";
  return {
      {.name = "crop",
       .summary = "Keeps a rectangle, which must lie inside the image.",
       .parameters = {of_rectangle("x", 0, "The first column kept."),
                      of_rectangle("y", 0, "The first row kept; row 0 is the top."), width, height},
       .example = "crop(0, 140, 1920, 800)",
       .apply = crop,
       .on_yuv = yuv::crop,
       .on_varying = varying::crop},
      {.name = "center_crop",
       .summary = "Keeps a rectangle in the middle of the image.",
       .parameters = {width, height},
       .example = "center_crop(224, 224)",
       .apply = center_crop,
       .on_yuv = yuv::center_crop,
       .on_varying = varying::center_crop},
      {.name = "flip",
       .summary = "Mirrors the image.",
       .parameters = {{.name = "axis",
                       .kind = Kind::choice,
                       .help = "x swaps left and right; y swaps top and bottom.",
                       .choices = {"x", "y", "both"}},
                      {.name = "when",
                       .kind = Kind::boolean,
                       .help = "If false, the image is left as it is.",
                       .fallback = "true",
                       .variable = true}},
       .example = "flip(x)",
       .apply = flip,
       .on_yuv = yuv::flip},
      {.name = "transpose",
       .summary = "Swaps rows and columns.",
       .example = "transpose",
       .apply = transpose,
       .on_yuv = yuv::transpose,
       .mixes_fields = true},
      {.name = "pad",
       .summary = "Adds margins around the image.",
       .parameters = {pixels("left", 0, "Columns added on the left."),
                      pixels("top", 0, "Rows added above."),
                      pixels("right", 0, "Columns added on the right."),
                      pixels("bottom", 0, "Rows added below."), fill_parameter(), border},
       .example = "pad(0, 140, 0, 140)",
       .apply = pad,
       .check = check_fill_or_border,
       .on_yuv = yuv::pad},
  };
}

}  // namespace gaso::filters

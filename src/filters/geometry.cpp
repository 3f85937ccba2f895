// Filters that move pixels without changing them.
#include "base/error.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/window.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;

Picture cut_out(graph::Graph& graph, const Picture& input, int left, int top, Size size) {
  Layout layout = input.layout;
  if (size == Size{layout.width, layout.height}) return input;
  layout.width = size.width;
  layout.height = size.height;
  graph::StageBuilder stage(graph, "crop", size);
  // The column is a constant so that the alignment of loads is known.
  const Value x = stage.x() + left;
  const Value y = top == 0 ? stage.y() : stage.y() + stage.extent(1, top);
  return {layout, {stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside))}};
}

// Checks one axis of a rectangle against the image's `extent`.
void check_fit(const Arguments& arguments, const Layout& image, int extent, std::string_view origin,
               std::string_view length) {
  const int start = arguments.has(origin) ? arguments.integer(origin) : 0;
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
  return cut_out(context.graph, input, arguments.integer("x"), arguments.integer("y"),
                 checked_size(arguments, input.layout));
}

// Halves go to the even side, as in torchvision.
int half_of(int margin) { return margin / 2 + (margin % 4 == 3 ? 1 : 0); }

Picture center_crop(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size size = checked_size(arguments, input.layout);
  return cut_out(context.graph, input, half_of(input.layout.width - size.width),
                 half_of(input.layout.height - size.height), size);
}

Picture flip(const Context& context, const Picture& input, const Arguments& arguments) {
  const Layout& layout = input.layout;
  const std::string& axis = arguments.text("axis");
  graph::StageBuilder stage(context.graph, "flip", {layout.width, layout.height});
  const Value x = axis == "y" ? stage.x() : (layout.width - 1) - stage.x();
  const Value y = axis == "x" ? stage.y() : stage.extent(1, layout.height) - 1 - stage.y();
  return {layout, {stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside))}};
}

Picture transpose(const Context& context, const Picture& input, const Arguments&) {
  graph::StageBuilder stage(context.graph, "transpose", {input.layout.height, input.layout.width});
  const Value x = stage.y();
  const Value y = stage.x();
  return like(input, context.graph,
              stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside)));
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
  const Parameter width = pixels("width", 1, "The rectangle's width.");
  const Parameter height = pixels("height", 1, "The rectangle's height.");
  Parameter border = border_parameter();
  border.fallback = "";
  border.otherwise = "the fill";
  return {
      {.name = "crop",
       .summary = "Keeps a rectangle, which must lie inside the image.",
       .parameters = {pixels("x", 0, "The first column kept."),
                      pixels("y", 0, "The first row kept; row 0 is the top."), width, height},
       .example = "crop(0, 140, 1920, 800)",
       .apply = crop},
      {.name = "center_crop",
       .summary = "Keeps a rectangle in the middle of the image.",
       .parameters = {width, height},
       .example = "center_crop(224, 224)",
       .apply = center_crop},
      {.name = "flip",
       .summary = "Mirrors the image.",
       .parameters = {{.name = "axis",
                       .kind = Kind::choice,
                       .help = "x swaps left and right; y swaps top and bottom.",
                       .choices = {"x", "y", "both"}}},
       .example = "flip(x)",
       .apply = flip},
      {.name = "transpose",
       .summary = "Swaps rows and columns.",
       .example = "transpose",
       .apply = transpose},
      {.name = "pad",
       .summary = "Adds margins around the image.",
       .parameters = {pixels("left", 0, "Columns added on the left."),
                      pixels("top", 0, "Rows added above."),
                      pixels("right", 0, "Columns added on the right."),
                      pixels("bottom", 0, "Rows added below."), fill_parameter(), border},
       .example = "pad(0, 140, 0, 140)",
       .apply = pad,
       .check = check_fill_or_border},
  };
}

}  // namespace gaso::filters

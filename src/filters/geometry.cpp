// Filters that move pixels without changing them.
#include "filters/yuv/geometry.hpp"
#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/crop.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/resized_size.hpp"
#include "filters/video/fields.hpp"
#include "filters/window.hpp"

namespace gaso::filters {
namespace {

using graph::Extent;
using graph::Number;
using graph::Picture;
using ir::Value;

// The rectangle's size, once it is known to fit at `corner`.
Extent checked_size(graph::Graph& graph, const Arguments& arguments, const Picture& input,
                    const Extent& corner) {
  constexpr std::array<std::string_view, 2> origins{"x", "y"}, lengths{"width", "height"};
  const Extent image = graph.extent_of(input);
  Extent size;
  for (int axis = 0; axis < 2; ++axis) {
    size[axis] = length_given(graph, arguments[lengths[axis]],
                              std::max(image[axis].value - corner[axis].value, 1.0));
    const auto complaint = [=](auto numbers) {
      const double room = numbers[axis] - numbers[2];
      if (numbers[3] <= room) return std::string();
      return fmt::format("the rectangle does not fit in its {}x{} input; {} can be at most {} here",
                         numbers[0], numbers[1], (room > 0 ? lengths : origins)[axis],
                         room > 0 ? room : numbers[axis] - 1);
    };
    check_at_call(graph, arguments,
                  (corner[axis].value < image[axis].value ? lengths : origins)[axis],
                  {image.width, image.height, corner[axis], size[axis]}, complaint);
  }
  return size;
}

Picture crop(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Extent corner{length_given(graph, arguments["x"], 0),
                      length_given(graph, arguments["y"], 0)};
  return cut_out(graph, input, corner, checked_size(graph, arguments, input, corner));
}

Picture center_crop(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Extent size = checked_size(graph, arguments, input, {});
  const Extent whole = graph.extent_of(input);
  const auto before = [down = arguments.text("round") == "down"](int all, int kept) {
    return half_of(std::max(all - kept, 0), down);
  };
  return cut_out(graph, input,
                 {graph.derive(before, whole.width, size.width),
                  graph.derive(before, whole.height, size.height)},
                 size);
}

Picture flip(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const std::string& axis = arguments.text("axis");
  const Number when = number_of(arguments["when"]);
  if (when == Number{0}) return input;
  const Extent size = graph.extent_of(input);
  // A GPU picks the column to read. A CPU would then gather, so it reads both in order.
  const auto mirrored = [&](graph::StageBuilder& stage, bool reads_both) {
    const Value kept = equal(value_of(stage, when, ir::Type::i32, {0, 1}), 0);
    const Value x = stage.x();
    const Value other = axis == "y" ? x : stage.place(0, longer(graph, size.width, -1)) - x;
    Value y = stage.y();
    if (axis != "x") y = select(kept, y, stage.extent_of(input.stage(), 1) - 1 - y);
    if (!reads_both)
      return stage.pixel(input.stage(), select(kept, x, other), y, ir::Border::inside);
    ir::Values pixel = stage.pixel(input.stage(), x, y, ir::Border::inside);
    const ir::Values opposite = stage.pixel(input.stage(), other, y, ir::Border::clamp);
    for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = select(kept, pixel[c], opposite[c]);
    return pixel;
  };
  const bool column_varies = axis == "x" && !when.is_constant();
  graph::StageBuilder stage(graph, "flip", size);
  const graph::StageId flipped = stage.finish(mirrored(stage, column_varies));
  if (column_varies) {
    graph::StageBuilder on_gpu(graph, "flip", size);
    on_gpu.finish_for_gpu(flipped, mirrored(on_gpu, false));
  }
  const auto way_back = [across = axis != "y", down = axis != "x"](auto given) {
    const double x_flips = across ? given[2] : 0, y_flips = down ? given[2] : 0;
    return graph::Homography{1 - 2 * x_flips,
                             0,
                             x_flips * (given[0] - 1),
                             0,
                             1 - 2 * y_flips,
                             y_flips * (given[1] - 1),
                             0,
                             0,
                             1};
  };
  graph.record_move(input.stage(), flipped, {{size.width, size.height, when}, way_back});
  return video::with_rows_moved(graph, {input.layout, {flipped}},
                                axis == "x" ? Number{} : longer(graph, size.height, -1));
}

Picture transpose(const Context& context, const Picture& input, const Arguments&) {
  const Extent size = context.graph.extent_of(input);
  graph::StageBuilder stage(context.graph, "transpose", {size.height, size.width});
  const Value x = stage.y();
  const Value y = stage.x();
  const graph::StageId swapped = stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside));
  context.graph.record_move(input.stage(), swapped,
                            {{},
                             [](auto) { return graph::Homography{0, 1, 0, 1, 0, 0, 0, 0, 1}; },
                             graph::Mixing::affine});
  return with_axes_swapped(like(input, context.graph, swapped));
}

Picture pad(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Number left = number_of(arguments["left"]);
  const Number top = number_of(arguments["top"]);
  const Extent from = graph.extent_of(input);
  const Extent size{longer(graph, from.width, left.whole() + arguments.integer("right")),
                    longer(graph, from.height, top.whole() + arguments.integer("bottom"))};
  graph.add_formula({from.width, from.height, size.width, size.height}, 0, [](auto sides, auto) {
    if (std::max(sides[2], sides[3]) <= max_extent) return;
    fail<UsageError>("pad would make its {}x{} input {}x{}; a side can be at most {}", sides[0],
                     sides[1], sides[2], sides[3], max_extent);
  });
  return padded(graph, input, left, top, size, arguments);
}

}  // namespace

Picture cut_out(graph::Graph& graph, const Picture& input, const Extent& corner,
                const Extent& size) {
  if (size == graph.extent_of(input) && !corner.width.needs_names() && !corner.height.needs_names())
    return input;
  graph::StageBuilder stage(graph, "crop", size);
  const Value x = stage.x() + stage.place(0, corner.width);
  const Value y = stage.y() + stage.place(1, corner.height);
  const graph::StageId kept = stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside));
  graph.record_move(input.stage(), kept, {{corner.width, corner.height}, [](auto at) {
                                            return graph::shifted_by(at[0], at[1]);
                                          }});
  return video::with_rows_moved(graph, like(input, graph, kept), corner.height);
}

std::vector<Filter> geometry_filters() {
  const auto of_rectangle = [](std::string_view name, int least, std::string_view help) {
    Parameter parameter = pixels(name, least, help);
    parameter.variable = true;
    parameter.sets_size = least > 0;
    return parameter;
  };
  const Parameter width = of_rectangle("width", 1, "The rectangle's width.");
  const Parameter height = of_rectangle("height", 1, "The rectangle's height.");
  return {
      {.name = "crop",
       .summary = "Keeps a rectangle, which must lie inside the image.",
       .parameters = {of_rectangle("x", 0, "The first column kept."),
                      of_rectangle("y", 0, "The first row kept; row 0 is the top."), width, height},
       .example = "crop(0, 140, 1920, 800)",
       .apply = crop,
       .on_yuv = yuv::crop,
       .moves_pixels = true},
      {.name = "center_crop",
       .summary = "Keeps a rectangle in the middle of the image.",
       .parameters = {width,
                      height,
                      {.name = "round",
                       .kind = Kind::choice,
                       .help = "Where half of an odd margin ends: even as in torchvision, or down "
                               "as in Hugging Face.",
                       .fallback = "even",
                       .choices = {"even", "down"}}},
       .example = "center_crop(224, 224)",
       .apply = center_crop,
       .on_yuv = yuv::center_crop,
       .moves_pixels = true},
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
       .on_yuv = yuv::flip,
       .moves_pixels = true},
      {.name = "transpose",
       .summary = "Swaps rows and columns.",
       .example = "transpose",
       .apply = transpose,
       .on_yuv = yuv::transpose,
       .mixes_fields = true,
       .moves_pixels = true},
      {.name = "pad",
       .summary = "Adds margins around the image.",
       .parameters = {pixels("left", 0, "Columns added on the left."),
                      pixels("top", 0, "Rows added above."),
                      pixels("right", 0, "Columns added on the right."),
                      pixels("bottom", 0, "Rows added below."), fill_parameter(),
                      border_or_fill(true)},
       .example = "pad(0, 140, 0, 140)",
       .apply = pad,
       .check = check_fill_or_border,
       .on_yuv = yuv::pad,
       .moves_pixels = true},
  };
}

}  // namespace gaso::filters

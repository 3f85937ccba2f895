#include "filters/thumbnail.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "filters/call_numbers.hpp"
#include "filters/crop.hpp"
#include "filters/resize.hpp"
#include "filters/resized_size.hpp"

namespace gaso::filters {
namespace {

using graph::Extent;
using graph::Number;
using graph::Picture;

bool covers(const Arguments& arguments) { return arguments.text("fit") == "cover"; }

Size scaled_for_box(Size picture, Size box, bool cover, bool enlarge) {
  const auto scaled = [](std::int64_t side, std::int64_t to, std::int64_t from) {
    return static_cast<int>(
        std::min<std::int64_t>((2 * side * to + from) / (2 * from), max_extent + 1));
  };
  Size size = fitted(picture, box);
  if (cover) {
    size = {std::max(box.width, scaled(picture.width, box.height, picture.height)),
            std::max(box.height, scaled(picture.height, box.width, picture.width))};
  }
  return enlarge || (size.width <= picture.width && size.height <= picture.height) ? size : picture;
}

Extent box_of(graph::Graph& graph, const Extent& picture, const Arguments& arguments) {
  const Number width = length_given(graph, arguments["width"], picture.width.value);
  return {width, arguments.has("height")
                     ? length_given(graph, arguments["height"], picture.height.value)
                     : width};
}

Extent scaled_extent(graph::Graph& graph, const Extent& picture, const Extent& box,
                     const Arguments& arguments) {
  const auto compute = [cover = covers(arguments), enlarge = arguments.boolean("enlarge")](
                           auto sides, auto found) {
    const auto size_at = [&](int first) {
      return Size{static_cast<int>(sides[first]), static_cast<int>(sides[first + 1])};
    };
    const Size size = scaled_for_box(size_at(0), size_at(2), cover, enlarge);
    check_layout({size.width, size.height}, "the result of thumbnail");
    std::ranges::copy(std::array{size.width, size.height}, found.begin());
  };
  const std::vector found =
      graph.add_derived({picture.width, picture.height, box.width, box.height}, 2, compute);
  return {found[0], found[1]};
}

Picture cropped_to_box(const Context& context, const Picture& scaled, const Extent& box,
                       const Arguments& arguments) {
  if (!covers(arguments)) return scaled;
  graph::Graph& graph = context.graph;
  const Extent whole = graph.extent_of(scaled);
  Extent size = box;
  Extent corner;
  for (int axis = 0; axis < 2; ++axis) {
    if (!arguments.boolean("enlarge"))
      size[axis] =
          graph.derive([](int a, int b) { return std::min(a, b); }, whole[axis], box[axis]);
    corner[axis] = graph.derive([](int all, int kept) { return half_of(all - kept, false); },
                                whole[axis], size[axis]);
  }
  if (!scaled.layout.format.is_yuv()) return cut_out(graph, scaled, corner, size);
  return apply("center_crop", context, scaled,
               {{.value = {.number = size.width.value}}, {.value = {.number = size.height.value}}});
}

Picture thumbnail(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Extent from = shown_extent(graph, input);
  const Extent box = box_of(graph, from, arguments);
  const Picture scaled =
      resized(graph, input, scaled_extent(graph, from, box, arguments), arguments);
  return cropped_to_box(context, with_square_pixels(scaled), box, arguments);
}

// A side of 4001 pixels that is shrunk by 8 has 501 samples, but is only 500 1/8 of them long.
// Resizing all 501 would move the picture by up to half a pixel of the result.
Picture shrunk_thumbnail(const Context& context, const Picture& input, const Arguments& arguments) {
  constexpr int parts = 8;
  graph::Graph& graph = context.graph;
  const auto given = [&](int index, double typical) {
    return graph.with_example({0, std::string(shrunk_variable), index, 5}, typical);
  };
  const Extent from{given(0, 2.0 * input.layout.width), given(1, 2.0 * input.layout.height)};
  const Extent box = box_of(graph, from, arguments);
  const Extent to = scaled_extent(graph, from, box, arguments);
  const auto along = [&](int axis) {
    const bool starts_partly = graph.decide(std::identity{}, given(3 + axis, 0)) != 0;
    const auto resampling = [starts_partly, method = arguments.choice<Method>("method")](
                                int length, int outputs) {
      const int before = starts_partly ? round_up(length, parts) - length : 0;
      return between({.origin = before, .method = method, .parts = parts}, length, outputs);
    };
    const auto in_parts = [](int pixels, int factor) { return pixels * parts / factor; };
    return Stretch{graph.derive(in_parts, from[axis], given(2, 2)), to[axis], resampling};
  };
  return cropped_to_box(context, resampled_along(graph, input, {along(0), along(1)}), box,
                        arguments);
}

Parameter box_side(std::string_view name, std::string_view help, std::string_view otherwise) {
  Parameter parameter = pixels(name, 1, help);
  parameter.otherwise = otherwise;
  parameter.variable = parameter.sets_size = true;
  return parameter;
}

}  // namespace

Size thumbnail_size(Size picture, Size box, const Arguments& arguments) {
  return scaled_for_box(picture, box, covers(arguments), arguments.boolean("enlarge"));
}

const Filter& thumbnail_of_shrunk() {
  static const Filter filter = [] {
    Filter changed = find_filter("thumbnail");
    changed.apply = shrunk_thumbnail;
    return changed;
  }();
  return filter;
}

std::vector<Filter> thumbnail_filters() {
  return {
      {.name = "thumbnail",
       .summary = "Shrinks the image to fit a box or to fill it, and keeps its shape.",
       .parameters = {box_side("width", "The box's width.", ""),
                      box_side("height", "The box's height.", "the width"),
                      {.name = "fit",
                       .kind = Kind::choice,
                       .help =
                           "With cover, it fills the box, and what is left over is cropped evenly.",
                       .fallback = "inside",
                       .choices = {"inside", "cover"}},
                      {.name = "enlarge",
                       .kind = Kind::boolean,
                       .help = "Whether a smaller image grows.",
                       .fallback = "false"},
                      method_parameter()},
       .example = "thumbnail(400, 400, fit=cover)",
       .apply = thumbnail,
       .takes_yuv = true,
       .moves_pixels = true}};
}

}  // namespace gaso::filters

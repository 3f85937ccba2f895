#include "filters/yuv/geometry.hpp"

#include <cmath>
#include <numbers>

#include "base/arithmetic.hpp"
#include "filters/call_numbers.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/resized_size.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;

Literal list_of(std::vector<Literal> items) {
  return {.kind = Literal::Kind::list, .items = std::move(items)};
}

// The "fill", which is a gray or else red, green and blue, as what the plane's filter takes for it.
Argument fill_for(const Call& call, Plane plane, Domain domain = Domain::codes) {
  const Layout& layout = call.input.layout;
  check_channel_count(call.arguments, "fill", layout.format);
  const Coding coding = coding_of(layout, plane);
  const double top = full_scale(layout.format.type) << padding_bits(layout.format);
  std::vector<Literal> channels;
  for (const int row : plane == Plane::luma ? std::vector{0} : std::vector{1, 2}) {
    double level = 0;
    for (int c = 0; c < 3; ++c) {
      const double given = for_channel(call.arguments["fill"], c);
      level += rgb_to_yuv(layout.tags.matrix)[row][c] *
               (is_float(layout.format.type) ? given : std::clamp(given, 0.0, 1.0));
    }
    channels.push_back(
        number(domain == Domain::levels ? level : (coding.zero + level * coding.span) / top));
  }
  return {"fill", list_of(std::move(channels))};
}

// The least shift that moves whole samples of chroma, and leaves each with its own field's pixels.
int period_of(Spacing axis) { return axis.fields ? 2 * axis.step : axis.step; }

// Whether the argument is a constant that falls between two samples of chroma.
bool is_whole(const Call& call, std::string_view name, Spacing axis) {
  return !call.is_variable(name) && call.arguments.integer(name) % period_of(axis) == 0;
}

Argument in_samples(const Call& call, std::string name, Spacing axis) {
  const int samples = ceil_div(call.arguments.integer(name), axis.step);
  return {std::move(name), number(samples)};
}

// Where the samples lie once their order along an axis of `pixels` is reversed.
Spacing mirrored(Spacing axis, int pixels) {
  const int last = (ceil_div(pixels, axis.step) - 1) * axis.step;
  return {axis.step, 2 * (pixels - 1 - last) - axis.origin, axis.fields};
}

Size chroma_size(const Call& call, const Picture& luma) {
  return channel_size({luma.layout.width, luma.layout.height, call.input.layout.format}, 1);
}

// For a filter that only reorders samples, and leaves those of chroma on the grid `moved`.
Picture reordered(const Call& call, const Grid& moved, const std::vector<Argument>& changes = {}) {
  graph::Graph& graph = call.context.graph;
  Size size;
  return map_planes(graph, call.input, Domain::codes, [&](const Picture& picture, Plane plane) {
    Picture result = call.on(picture, changes);
    if (plane == Plane::luma) {
      size = chroma_size(call, result);
      return result;
    }
    return like(result, graph, regridded(graph, result.stage(), moved, call.grid(), size));
  });
}

// A matrix between pixels as one between samples of chroma.
Literal on_grid(Rows matrix, const Grid& grid, std::size_t rows) {
  const std::array axes{grid.across, grid.down};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double origin = axes[axis].origin / 2.0;
    for (auto& row : matrix) {
      row[2] += row[axis] * origin;
      row[axis] *= axes[axis].step;
    }
    for (std::size_t j = 0; j < 3; ++j) {
      matrix[axis][j] = (matrix[axis][j] - origin * matrix[2][j]) / axes[axis].step;
    }
  }
  std::vector<Literal> items;
  for (const auto& row : std::span(matrix).first(rows)) {
    items.push_back(list_of({number(row[0]), number(row[1]), number(row[2])}));
  }
  return list_of(std::move(items));
}

// `matrix_for` gives the matrix that `warp` needs to do what the call did to luma.
Picture warped(const Call& call, const Filter& warp, std::size_t rows,
               const std::function<Rows(Size result)>& matrix_for) {
  Size size;
  Rows matrix{};
  const auto filter = [&](const Picture& picture, Plane plane) {
    const Argument fill = fill_for(call, plane);
    if (plane == Plane::luma) {
      Picture result = call.on(picture, {fill});
      size = chroma_size(call, result);
      matrix = matrix_for(size_of(result));
      return result;
    }
    std::vector<Argument> arguments{fill, {"method", call.arguments["method"]}};
    arguments.push_back({"matrix", on_grid(matrix, call.grid(), rows)});
    arguments.push_back({"width", number(size.width)});
    arguments.push_back({"height", number(size.height)});
    return warp.apply(call.context, picture, Arguments(warp, std::move(arguments)));
  };
  return map_planes(call.context.graph, call.input, Domain::codes, filter);
}

Picture call_by_name(const Context& context, const Picture& input, std::string_view name,
                     const std::vector<int>& numbers, const Literal* fill = nullptr) {
  const Filter& filter = find_filter(name);
  std::vector<Argument> arguments;
  arguments.reserve(numbers.size() + 1);
  for (const int value : numbers) arguments.push_back({"", number(value)});
  if (fill != nullptr) arguments.push_back({"fill", *fill});
  return apply(filter, context, input, Arguments(filter, std::move(arguments)));
}

}  // namespace

Picture crop(const Call& call) {
  const Grid grid = call.grid();
  const auto filter = [&](const Picture& picture, Plane plane) {
    if (plane == Plane::luma) return call.on(picture);
    if (!is_whole(call, "x", grid.across) || !is_whole(call, "y", grid.down)) {
      return call.on_repeated(picture);
    }
    return call.on(picture,
                   {in_samples(call, "x", grid.across), in_samples(call, "y", grid.down),
                    in_samples(call, "width", grid.across), in_samples(call, "height", grid.down)});
  };
  return map_planes(call.context.graph, call.input, Domain::codes, filter);
}

Picture center_crop(const Call& call) {
  const Size from = size_of(call.input);
  const Size to{call.arguments.integer("width"), call.arguments.integer("height")};
  if (to.width > from.width || to.height > from.height) {
    return call.on(
        plane_of(call.context.graph, call.input, Plane::luma, Domain::codes));  // Refuses.
  }
  return call_by_name(call.context, call.input, "crop",
                      {half_of(from.width - to.width, call.arguments.text("round") == "down"),
                       half_of(from.height - to.height, call.arguments.text("round") == "down"),
                       to.width, to.height});
}

Picture pad(const Call& call) {
  if (call.is_variable("fill")) return call.through_rgb();
  const Grid grid = call.grid();
  const Layout& layout = call.input.layout;
  const auto splits_none = [&](const char* before, int pixels, const char* after, Spacing axis) {
    return is_whole(call, before, axis) &&
           (pixels % axis.step == 0 || call.arguments.integer(after) == 0);
  };
  const bool whole = splits_none("left", layout.width, "right", grid.across) &&
                     splits_none("top", layout.height, "bottom", grid.down);
  const Domain domain = call.has_zero_border() ? Domain::levels : Domain::codes;
  return map_planes(call.context.graph, call.input, domain,
                    [&](const Picture& picture, Plane plane) {
                      std::vector changes{fill_for(call, plane, domain)};
                      if (plane == Plane::luma) return call.on(picture, changes);
                      if (!whole) return call.on_repeated(picture, changes);
                      for (const char* side : {"left", "right"})
                        changes.push_back(in_samples(call, side, grid.across));
                      for (const char* side : {"top", "bottom"})
                        changes.push_back(in_samples(call, side, grid.down));
                      return call.on(picture, changes);
                    });
}

Picture framed(const Context& context, const Picture& input, int left, int top, Size size,
               const Arguments& arguments) {
  const int right = size.width - input.layout.width - left;
  const int bottom = size.height - input.layout.height - top;
  check_channel_count(arguments, "fill", input.layout.format);
  return call_by_name(context, input, "pad", {left, top, right, bottom}, &arguments["fill"]);
}

Picture flip(const Call& call) {
  const std::string& axis = call.arguments.text("axis");
  Grid moved = call.grid();
  if (axis != "y") moved.across = mirrored(moved.across, call.input.layout.width);
  if (axis != "x") moved.down = mirrored(moved.down, call.input.layout.height);
  const std::vector<Argument> always{{"when", word("true")}};
  const bool parts_fields =
      axis != "x" && moved.down.fields && call.input.layout.height % period_of(moved.down) != 0;
  const auto repeated = [&](const Picture& picture, Plane plane) {
    return plane == Plane::luma ? call.on(picture, always) : call.on_repeated(picture, always);
  };
  const Picture flipped = parts_fields
                              ? map_planes(call.context.graph, call.input, Domain::codes, repeated)
                              : reordered(call, moved, always);
  const graph::Number when = number_of(call.arguments["when"]);
  if (when.is_constant()) return when.value == 0 ? call.input : flipped;
  // Chroma may have been resampled too, so the choice is between whole results.
  Picture result = flipped;
  for (std::size_t plane = 0; plane < result.stages.size(); ++plane) {
    graph::Graph& graph = call.context.graph;
    graph::StageBuilder stage(graph, "flip", graph[flipped.stages[plane]].size);
    const ir::Value kept = equal(value_of(stage, when, ir::Type::i32, {0, 1}), 0);
    ir::Values pixel = stage.pixel(call.input.stages[plane]);
    const ir::Values other = stage.pixel(flipped.stages[plane]);
    for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = select(kept, pixel[c], other[c]);
    result.stages[plane] = stage.finish(pixel);
  }
  return result;
}

Picture transpose(const Call& call) {
  return reordered(call, {call.grid().down, call.grid().across});
}

Picture rotate(const Call& call) {
  if (call.is_variable("degrees")) return warp(call);
  if (call.is_variable("fill")) return call.through_rgb();
  const Size from = size_of(call.input);
  const double degrees = std::fmod(call.arguments.number("degrees"), 360);
  const bool keeps_all =
      call.arguments.boolean("expand") || from.width == from.height || std::fmod(degrees, 180) == 0;
  if (std::fmod(degrees, 90) == 0 && keeps_all) {
    check_channel_count(call.arguments, "fill", call.input.layout.format);
    Grid moved = call.grid();
    Size size = from;
    for (int turns = (static_cast<int>(degrees) / 90 + 4) % 4; turns > 0; --turns) {
      moved = {moved.down, mirrored(moved.across, size.width)};
      size = {size.height, size.width};
    }
    return reordered(call, moved, {{"expand", word("true")}, {"fill", number(0)}});
  }
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  return warped(call, find_filter("warp_affine"), 2, [&](Size to) {
    const double x = (from.width - 1) / 2.0;
    const double y = (from.height - 1) / 2.0;
    return Rows{{{cosine, sine, (to.width - 1) / 2.0 - (cosine * x + sine * y)},
                 {-sine, cosine, (to.height - 1) / 2.0 - (cosine * y - sine * x)},
                 {0, 0, 1}}};
  });
}

Picture warp(const Call& call) {
  if (call.is_variable("fill")) return call.through_rgb();
  if (call.arguments.has("matrix") && !call.is_variable("matrix")) {
    const std::vector<double> numbers = call.arguments.numbers("matrix");
    Rows matrix{{{}, {}, {0, 0, 1}}};
    for (std::size_t i = 0; i < numbers.size(); ++i) matrix[i / 3][i % 3] = numbers[i];
    return warped(call, call.filter, numbers.size() / 3, [&](Size) { return matrix; });
  }
  // As levels, chroma is rounded only once.
  const auto filter = [&](const Picture& picture, Plane plane) {
    const std::vector changes{fill_for(call, plane, Domain::levels)};
    return plane == Plane::luma ? call.on(picture, changes)
                                : call.on_interpolated(picture, changes);
  };
  return map_planes(call.context.graph, call.input, Domain::levels, filter);
}

}  // namespace gaso::filters::yuv

#include "filters/varying/geometry.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/fill.hpp"
#include "filters/pictures.hpp"
#include "filters/resized_size.hpp"
#include "filters/varying/resample.hpp"

namespace gaso::filters::varying {
namespace {

using graph::max_varying_extent;
using graph::Number;
using graph::NumberPair;
using graph::Picture;
using ir::Value;

Size size_at(std::span<const double> numbers, std::size_t first) {
  return {static_cast<int>(numbers[first]), static_cast<int>(numbers[first + 1])};
}

NumberPair pair_of(const Arguments& arguments, std::string_view first, std::string_view second) {
  return {number_of(arguments[first]), number_of(arguments[second])};
}

std::optional<Size> constant_size(const NumberPair& size) {
  if (!size[0].is_constant() || !size[1].is_constant()) return std::nullopt;
  return Size{static_cast<int>(size[0].constant), static_cast<int>(size[1].constant)};
}

void check_sides(Size size) {
  if (std::max(size.width, size.height) <= max_varying_extent) return;
  fail<UsageError>(
      "{}x{} is too large; where sizes change from call to call, a side can be at "
      "most {}",
      size.width, size.height, max_varying_extent);
}

// The rectangle's origin, once each call has checked that it fits. Without one, it is centred.
NumberPair checked_origin(graph::Graph& graph, const Picture& input, const NumberPair& size,
                          const std::optional<NumberPair>& origin) {
  const NumberPair whole = size_at_call(graph, input);
  const NumberPair given = origin.value_or(NumberPair{});
  const auto compute = [centred = !origin, varies = !constant_size(size)](auto numbers,
                                                                          auto found) {
    const Size image = size_at(numbers, 0);
    const Size kept = size_at(numbers, 2);
    if (varies) check_sides(kept);
    if (numbers[4] + kept.width > image.width || numbers[5] + kept.height > image.height) {
      fail<UsageError>("{}: the {}x{} rectangle{} does not fit in its {}x{} input",
                       centred ? "center_crop" : "crop", kept.width, kept.height,
                       centred ? "" : fmt::format(" at ({}, {})", numbers[4], numbers[5]),
                       image.width, image.height);
    }
    found[0] = centred ? half_of(image.width - kept.width) : numbers[4];
    found[1] = centred ? half_of(image.height - kept.height) : numbers[5];
  };
  const std::vector<Number> found =
      graph.add_formula({whole[0], whole[1], size[0], size[1], given[0], given[1]}, 2, compute);
  return {found[0], found[1]};
}

Picture cut_out(graph::Graph& graph, const Picture& input, const Arguments& arguments,
                const std::optional<NumberPair>& given_origin) {
  const NumberPair size = pair_of(arguments, "width", "height");
  const NumberPair origin = checked_origin(graph, input, size, given_origin);
  const std::optional<Size> fixed = constant_size(size);
  if (input.unfinished) {
    if (fixed) return finished(graph, input, origin, *fixed);
    arguments.reject(size[0].is_constant() ? "height" : "width",
                     "after a resize whose size changes from call to call, the rectangle's size "
                     "must be written out; or crop first");
  }
  const bool from_varying = graph.varies(input);
  const Size least = fixed.value_or(Size{1, 1});
  const auto offset = [&](ir::Builder& builder, int axis, int room) {
    const double most = from_varying ? max_varying_extent : std::max(room, 0);
    return value_of(builder, origin[axis], ir::Type::i32, {0, most});
  };
  graph::StageBuilder stage(graph, "crop", fixed.value_or(size_of(input)));
  if (!fixed) stage.set_varying_size(size);
  const Value x = stage.x() + offset(stage, 0, input.layout.width - least.width);
  Value y = stage.y() + offset(stage, 1, input.layout.height - least.height);
  if (fixed && from_varying) y = min(y, stage.extent_of(input.stage(), 1) - 1);
  return like(input, graph, stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside)));
}

Picture put_off(const Picture& input, const NumberPair& size, const Arguments& arguments) {
  if (input.unfinished) {
    arguments.reject("",
                     "it follows another resize whose size changes from call to call; crop "
                     "to one size in between, or resize once");
  }
  const bool antialias = !arguments.has("antialias") || arguments.boolean("antialias");
  Picture result = input;
  result.unfinished = std::make_shared<const graph::Unfinished>(
      graph::Unfinished{size, arguments.choice<Method>("method"), antialias});
  return result;
}

}  // namespace

Picture crop(const Context& context, const Picture& input, const Arguments& arguments) {
  return cut_out(context.graph, input, arguments, pair_of(arguments, "x", "y"));
}

Picture center_crop(const Context& context, const Picture& input, const Arguments& arguments) {
  return cut_out(context.graph, input, arguments, std::nullopt);
}

Picture resize(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto given = [&](std::string_view name) {
    return arguments.has(name) ? number_of(arguments[name]) : Number{};
  };
  const auto compute = [](auto numbers, auto found) {
    check_sides(size_at(numbers, 0));
    const SizeRequest request{numbers[2], numbers[3], numbers[4], numbers[5]};
    const Size size = resized_size(size_at(numbers, 0), request, max_varying_extent);
    found[0] = size.width;
    found[1] = size.height;
  };
  const NumberPair from = size_at_call(context.graph, input);
  const NumberPair sides{given("width"), given("height")};
  const std::vector<Number> to = context.graph.add_formula(
      {from[0], from[1], sides[0], sides[1], given("short"), given("scale")}, 2, compute);
  Picture result = put_off(input, {to[0], to[1]}, arguments);
  const std::optional<Size> fixed = constant_size(sides);
  if (!fixed || fixed->width <= 0 || fixed->height <= 0) return result;
  check_sides(*fixed);
  return finished(context.graph, result, {}, *fixed);
}

Picture letterbox(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size frame{arguments.integer("width"), arguments.integer("height")};
  check_sides(frame);
  const auto compute = [frame](auto numbers, auto found) {
    const Size inner = fitted(size_at(numbers, 0), frame);
    const std::array origin{(inner.width - frame.width) / 2, (inner.height - frame.height) / 2};
    std::ranges::copy(std::array{inner.width, inner.height, origin[0], origin[1]}, found.begin());
  };
  graph::Graph& graph = context.graph;
  const NumberPair from = size_at_call(graph, input);
  const std::vector<Number> inner = graph.add_formula({from[0], from[1]}, 4, compute);
  const Picture shown =
      finished(graph, put_off(input, {inner[0], inner[1]}, arguments), {inner[2], inner[3]}, frame);

  graph::StageBuilder stage(graph, "letterbox", frame);
  const auto is_within = [&](Value position, std::size_t axis) {
    const Value offset = position + value_of(stage, inner[2 + axis], ir::Type::i32);
    return stage.apply(ir::Op::less_unsigned, offset, value_of(stage, inner[axis], ir::Type::i32));
  };
  const Value in_columns = is_within(stage.x(), 0);
  const Value inside = in_columns & is_within(stage.y(), 1);
  const ir::Values fill = fill_samples(stage, arguments, input.layout.format);
  ir::Values pixel = stage.pixel(shown.stage());
  for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = select(inside, pixel[c], fill[c]);
  return like(shown, graph, stage.finish(pixel));
}

}  // namespace gaso::filters::varying

// Operators that give the same numbers another shape or order.
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "onnx/call.hpp"

namespace gaso::onnx {
namespace {

void pass_on(Call& call) { call.give(call.value(0)); }

void give_reshaped(Call& call, const Shape& shape) {
  if (count_of(shape) != count_of(call.shape(0)))
    fail("the shape {} cannot become {}", call.shape(0), shape);
  std::visit([&](const auto& value) { call.give(value.reshaped(shape)); }, call.value(0));
}

void reshape(Call& call) {
  const Shape& from = call.shape(0);
  Shape shape = call.list("shape", 1).value_or(Shape{});
  for (std::size_t axis = 0; axis < std::min(shape.size(), from.size()); ++axis) {
    if (shape[axis] == 0 && call.whole("allowzero", 0) == 0) shape[axis] = from[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = count_of(from) / std::max<std::int64_t>(count_of(shape), 1);
  }
  give_reshaped(call, shape);
}

void flatten(Call& call) {
  const Shape& from = call.shape(0);
  const std::int64_t axis = call.whole("axis", 1);
  const auto cut = from.begin() + (axis == std::ssize(from) ? axis : axis_among(axis, from.size()));
  give_reshaped(call, {count_of({from.begin(), cut}), count_of({cut, from.end()})});
}

std::vector<bool> marked_axes(const Shape& axes, std::size_t rank) {
  std::vector<bool> marks(rank);
  for (const std::int64_t axis : axes) marks[axis_among(axis, rank)] = true;
  if (std::ranges::count(marks, true) != std::ssize(axes)) fail("{} has an axis twice", axes);
  return marks;
}

void squeeze(Call& call) {
  const Shape& from = call.shape(0);
  const Shape axes = call.list("axes", 1).value_or(Shape{});
  const std::vector<bool> marks = marked_axes(axes, from.size());
  Shape shape;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (axes.empty() ? from[axis] != 1 : !marks[axis]) shape.push_back(from[axis]);
  }
  give_reshaped(call, shape);
}

void unsqueeze(Call& call) {
  const Shape& from = call.shape(0);
  const Shape axes = call.list("axes", 1).value_or(Shape{});
  Shape shape;
  auto next = from.begin();
  for (const bool is_new : marked_axes(axes, from.size() + axes.size()))
    shape.push_back(is_new ? 1 : *next++);
  give_reshaped(call, shape);
}

void transpose(Call& call) {
  const Shape& from = call.shape(0);
  Shape reversed(from.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Shape axes = call.list_like("perm", -1, reversed);
  if (!std::ranges::is_permutation(axes, reversed)) fail("{} is no order of its axes", axes);
  if (!call.is_constant(0)) return call.give(call.features(0).transposed(axes));
  Shape shape, strides;
  for (const std::int64_t axis : axes) {
    shape.push_back(from[axis]);
    strides.push_back(strides_of(from)[axis]);
  }
  call.give(call.constant(0).strided(call.budget(), shape, strides));
}

void expand(Call& call) {
  const Shape shape = broadcast(call.shape(0), call.list("shape", 1).value_or(Shape{}));
  if (call.is_constant(0)) return call.give(call.constant(0).expanded(call.budget(), shape));
  const Shape from = with_rank(call.shape(0), shape.size());
  Shape times = shape;
  for (std::size_t axis = 0; axis < times.size(); ++axis) times[axis] /= from[axis];
  count_of(shape);
  call.give(call.features(0).reshaped(from).tiled(times));
}

void tile(Call& call) {
  const Shape& from = call.shape(0);
  const Shape times = call.list_like("repeats", 1, Shape(from.size(), 1));
  if (!call.is_constant(0)) return call.give(call.features(0).tiled(times));
  Array array = call.constant(0);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    Shape shape = array.shape();
    const std::int64_t inner = count_of({shape.begin() + axis, shape.end()});
    const std::int64_t outer = count_of({shape.begin(), shape.begin() + axis});
    shape[axis] = count_of({shape[axis], times[axis]});
    array = array.reshaped({outer, 1, inner})
                .expanded(call.budget(), {outer, times[axis], inner})
                .reshaped(shape);
  }
  call.give(array);
}

// Both are defined as these very reshapes and transposes.
void shuffle_pixels(Call& call, bool to_space) {
  const Planes planes = call.planes(0, channels_first);
  const std::int64_t block = within(call.whole("blocksize", 0), 1, longest_period, "a block size");
  const std::int64_t count = planes.channels(), area = block * block;
  const std::int64_t width = planes.size.width, height = planes.size.height;
  const std::string_view mode = call.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") reject_attribute("mode", mode);
  const bool is_crd = mode == "CRD";
  Features result(planes, channels_first);
  if (to_space) {
    if (count % area != 0) fail("{} channels do not fill blocks of {}", count, area);
    result = result
                 .reshaped(is_crd ? Shape{count / area, block, block, height, width}
                                  : Shape{block, block, count / area, height, width})
                 .transposed(is_crd ? Shape{0, 3, 1, 4, 2} : Shape{2, 3, 0, 4, 1})
                 .reshaped({1, count / area, height * block, width * block});
  } else {
    if (width % block != 0 || height % block != 0)
      fail("the sides of {}x{} are not multiples of {}; pad or crop it", width, height, block);
    result = result.reshaped({count, height / block, block, width / block, block})
                 .transposed(is_crd ? Shape{0, 2, 4, 1, 3} : Shape{2, 4, 0, 1, 3})
                 .reshaped({1, count * area, height / block, width / block});
  }
  call.give(result.planes(call.steps, channels_first), channels_first);
}

}  // namespace

Operators shape_operators() {
  return {{"DepthToSpace", [](Call& call) { shuffle_pixels(call, true); }},
          {"Dropout", pass_on},
          {"Expand", expand},
          {"Flatten", flatten},
          {"Identity", pass_on},
          {"Reshape", reshape},
          {"SpaceToDepth", [](Call& call) { shuffle_pixels(call, false); }},
          {"Squeeze", squeeze},
          {"Tile", tile},
          {"Transpose", transpose},
          {"Unsqueeze", unsqueeze}};
}

}  // namespace gaso::onnx

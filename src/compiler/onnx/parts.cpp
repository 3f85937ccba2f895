// Operators that take parts of a tensor, join them or add a border.
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "onnx/call.hpp"

namespace gaso::onnx {
namespace {

// The indices that are taken along one axis.
struct Run {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
};

std::vector<Run> whole_runs(const Shape& shape) {
  std::vector<Run> runs;
  for (const std::int64_t length : shape) runs.push_back({0, length});
  return runs;
}

Shape first_axes(std::size_t count) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Array part_of_constant(const Call& call, const std::vector<Run>& runs) {
  Shape shape, strides = strides_of(call.shape(0));
  std::int64_t first = 0;
  for (std::size_t axis = 0; axis < runs.size(); ++axis) {
    shape.push_back(runs[axis].count);
    first += runs[axis].first * strides[axis];
    strides[axis] *= runs[axis].step;
  }
  return call.constant(0).strided(call.budget(), shape, strides, first);
}

// Of the first input.
Value part(const Call& call, const std::vector<Run>& runs) {
  if (call.is_constant(0)) return part_of_constant(call, runs);
  const Order order = call.features(0).order();
  const Planes& all = call.planes(0, order);
  const Run across = runs[order[columns]], down = runs[order[rows]], deep = runs[order[channels]];
  if (std::min(across.step, down.step) < 0) fail("gaso cannot reverse rows or columns in a model");
  if (deep.count * runs[order[batch]].count == 0) fail("it leaves no channel");
  Planes planes{all.size};
  for (std::int64_t i = 0; i < deep.count; ++i)
    planes.list.push_back(all.list[deep.first + i * deep.step]);
  if (const Size size = checked_size(across.count, down.count); size != all.size) {
    planes = call.steps.shift(
        planes, size, {static_cast<int>(across.first), static_cast<int>(down.first)},
        {.stride = {static_cast<int>(across.step), static_cast<int>(down.step)}});
  }
  return Features(std::move(planes), order);
}

Run sliced(std::int64_t length, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (step == 0) fail("it has a step of 0");
  if (length == 0) return {};
  const std::int64_t back = step < 0 ? 1 : 0;
  start = std::clamp<std::int64_t>(start < 0 ? start + length : start, 0, length - back);
  end = std::clamp(end < 0 ? end + length : end, -back, length - back);
  const std::int64_t count = ceil_div(step < 0 ? start - end : end - start, std::abs(step));
  return {start, std::max<std::int64_t>(count, 0), count > 1 ? step : 1};
}

void slice(Call& call) {
  const Shape& shape = call.shape(0);
  const Shape starts = call.list("starts", 1).value_or(Shape{});
  const Shape ends = call.list_like("ends", 2, starts);
  const Shape axes = call.list_like("axes", 3, first_axes(starts.size()));
  const Shape steps = call.list_like("steps", 4, Shape(starts.size(), 1));
  std::vector<Run> runs = whole_runs(shape);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const int axis = axis_among(axes[i], shape.size());
    runs[axis] = sliced(shape[axis], starts[i], ends[i], steps[i]);
  }
  call.give(part(call, runs));
}

void split(Call& call) {
  std::vector<Run> runs = whole_runs(call.shape(0));
  Run& run = runs[axis_among(call.whole("axis", 0), runs.size())];
  const std::int64_t length = run.count, parts = std::ssize(call.node.outputs);
  Shape even(parts, ceil_div(length, parts));
  even.back() = length - (parts - 1) * even[0];
  const Shape counts = call.list_like("split", 1, even);
  for (const std::int64_t& count : counts) {
    const std::int64_t left = length - run.first;
    if (count < 0 || count > left || (&count == &counts.back() && count != left))
      fail("a length of {} cannot be split into {}", length, counts);
    run.count = count;
    call.give(part(call, runs));
    run.first += count;
  }
}

void gather(Call& call) {
  Shape shape = call.shape(0);
  const int axis = axis_among(call.whole("axis", 0), shape.size());
  const std::int64_t length = shape[axis],
                     inner = count_of({shape.begin() + axis + 1, shape.end()});
  call.budget().spend(call.constant(1).size());
  Shape indices = call.constant(1).wholes();
  for (std::int64_t& index : indices) {
    if (index < -length || index >= length) fail("there is no index {} among {}", index, length);
    if (index < 0) index += length;
  }
  shape.insert(shape.erase(shape.begin() + axis), call.shape(1).begin(), call.shape(1).end());
  count_of(shape);
  if (call.is_constant(0)) {
    const Array& from = call.constant(0);
    return call.give(Array(call.budget(), from.element(), shape, [&](std::int64_t index) {
      const auto [outer, place] = std::div(index / inner, std::ssize(indices));
      return from[(outer * length + indices[place]) * inner + index % inner];
    }));
  }
  const Order order = call.features(0).order();
  const Planes& all = call.planes(0, order);
  if (axis != order[channels]) fail("gaso gathers from the picture's features only by channel");
  within(std::ssize(indices), 1, network::most_channels, "a number of channels");
  Planes planes{all.size};
  for (const std::int64_t index : indices) planes.list.push_back(all.list[index]);
  call.give(Features(std::move(planes), order).reshaped(shape));
}

void concatenate_constants(Call& call, const Shape& shape, int axis) {
  const std::int64_t inner = count_of({shape.begin() + axis + 1, shape.end()});
  Shape starts{0};
  for (int input = 0; input < call.input_count(); ++input)
    starts.push_back(starts.back() + call.constant(input).shape()[axis] * inner);
  call.give(Array(call.budget(), call.constant(0).element(), shape, [&](std::int64_t index) {
    const auto [outer, place] = std::div(index, starts.back());
    const auto start = std::ranges::upper_bound(starts, place) - 1;
    return call.constant(
        static_cast<int>(start - starts.begin()))[outer * (start[1] - *start) + place - *start];
  }));
}

void concatenate(Call& call) {
  Shape shape = call.shape(0);
  const int axis = axis_among(call.whole("axis", 1), shape.size());
  for (int input = 1; input < call.input_count(); ++input) {
    Shape other = call.shape(input);
    if (other.size() == shape.size()) {
      shape[axis] += other[axis];
      other[axis] = shape[axis];
    }
    if (other != shape)
      fail("the shapes {} and {} cannot be joined", call.shape(0), call.shape(input));
    count_of(shape);
  }
  if (call.is_constant(0)) return concatenate_constants(call, shape, axis);
  const Order order = call.features(0).order();
  Planes planes{call.planes(0, order).size};
  if (axis != order[channels]) fail("gaso joins the picture's features only by channel");
  within(shape[axis], 1, network::most_channels, "a number of channels");
  for (int input = 0; input < call.input_count(); ++input)
    std::ranges::copy(call.planes(input, order).list, std::back_inserter(planes.list));
  call.give(std::move(planes), order);
}

ir::Border border_named(std::string_view mode) {
  if (mode == "constant") return ir::Border::zero;
  if (mode == "edge") return ir::Border::clamp;
  if (mode == "reflect") return ir::Border::reflect101;
  if (mode != "wrap") reject_attribute("mode", mode);
  return ir::Border::wrap;
}

void pad(Call& call) {
  const Order order = call.features(0).order();
  call.planes(0, order);
  const Shape axes = call.list("axes", 3).value_or(first_axes(4));
  const Shape pads = call.list_like("pads", 1, Shape(2 * axes.size()));
  // A negative amount crops, and that comes first.
  std::vector<Run> kept = whole_runs(call.shape(0));
  Pair before{}, after{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = axis_among(axes[i], 4);
    const int start = within(pads[i], -max_extent, max_extent, "a padding");
    const int end = within(pads[i + axes.size()], -max_extent, max_extent, "a padding");
    if (start == 0 && end == 0) continue;
    if (axis != order[columns] && axis != order[rows]) fail("gaso pads only rows and columns");
    const Role role = axis == order[rows] ? rows : columns;
    before[role] = std::max(start, 0);
    after[role] = std::max(end, 0);
    kept[axis] = {before[role] - start,
                  call.shape(0)[axis] + std::min(start, 0) + std::min(end, 0)};
  }
  const Planes inner = std::get<Features>(part(call, kept)).planes(call.steps, order);
  const Size size = checked_size(inner.size.width + before[0] + after[0],
                                 inner.size.height + before[1] + after[1]);
  if (size == inner.size) return call.give(inner, order);

  const Array* value = call.find("value", 2);
  const ir::Border border = border_named(call.text("mode", "constant"));
  const auto fill =
      static_cast<float>(value != nullptr && border == ir::Border::zero ? (*value)[0] : 0);
  Planes padded =
      call.steps.shift(inner, size, {-before[0], -before[1]}, {.border = border, .fill = fill});
  const int widest = std::max({before[0], before[1], after[0], after[1]});
  if (fill == 0 && border != ir::Border::wrap && widest <= network::longest_reach)
    padded.unpadded = {inner.list, before, border};
  call.give(std::move(padded), order);
}

}  // namespace

Operators part_operators() {
  return {{"Concat", concatenate},
          {"Gather", gather},
          {"Pad", pad},
          {"Slice", slice},
          {"Split", split}};
}

}  // namespace gaso::onnx

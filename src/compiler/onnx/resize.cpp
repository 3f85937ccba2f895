// Resize and Upsample, by ratios of small whole numbers, whose weights repeat along each axis.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "onnx/call.hpp"
#include "onnx/windows.hpp"

namespace gaso::onnx {
namespace {

struct Scaling {
  std::int64_t from = 1;
  std::int64_t to = 1;
  double scale = 1;
};

std::array<Scaling, 2> scalings_of(const Call& call, const Order& order) {
  const Shape& shape = call.shape(0);
  const Array* scales = call.find("scales", call.opset < 11 ? 1 : 2);
  const Array* given = scales != nullptr ? scales : call.find("sizes", 3);
  const Shape axes = call.list("axes").value_or(Shape{0, 1, 2, 3});
  if (given == nullptr || given->size() != std::ssize(axes))
    fail("it lacks a scale or a size for each axis");
  const std::string_view policy = call.text("keep_aspect_ratio_policy", "stretch");
  if (scales == nullptr && policy != "stretch")
    reject_attribute("keep_aspect_ratio_policy", policy);
  std::array<Scaling, 4> all;
  for (int axis = 0; axis < 4; ++axis) all.at(axis) = {shape[axis], shape[axis]};
  for (int index = 0; index < std::ssize(axes); ++index) {
    Scaling& scaling = all.at(axis_among(axes[index], 4));
    const auto from = static_cast<double>(scaling.from);
    // The product is rounded to an f32 first, so that a scale of 1/3 does what it means.
    const double to =
        scales != nullptr ? static_cast<float>(from * (*given)[index]) : (*given)[index];
    if (!(to >= 0 && to <= max_extent)) fail("it would give a length of {}", to);
    scaling.to = static_cast<std::int64_t>(to);
    scaling.scale = scales != nullptr ? (*given)[index] : to / from;
  }
  if (all.at(order[batch]).scale != 1 || all.at(order[channels]).scale != 1)
    fail("gaso resizes only rows and columns");
  return {all.at(order[columns]), all.at(order[rows])};
}

// Result `i` lies at the input's place `(i + shift) / scale + start`.
struct Mapping {
  double scale = 1;
  double shift = 0;
  double start = 0;
};

Mapping mapping_of(const Call& call, const Scaling& axis) {
  const std::string_view mode =
      call.text("coordinate_transformation_mode", call.opset < 11 ? "asymmetric" : "half_pixel");
  const auto from = static_cast<double>(axis.from), to = static_cast<double>(axis.to);
  if (axis.scale == 1) return {};
  if (mode == "asymmetric") return {axis.scale};
  if (mode == "tf_half_pixel_for_nn") return {axis.scale, 0.5};
  if (mode == "half_pixel") return {axis.scale, 0.5, -0.5};
  if (mode == "pytorch_half_pixel") return to > 1 ? Mapping{axis.scale, 0.5, -0.5} : Mapping{};
  if (mode != "half_pixel_symmetric") reject_attribute("coordinate_transformation_mode", mode);
  return {axis.scale, 0.5, (from - to / axis.scale) / 2 - 0.5};
}

double nearest_to(const Call& call, double place, double scale) {
  const std::string_view early = scale < 1 ? "ceil" : "floor";
  const std::string_view mode =
      call.text("nearest_mode", call.opset < 11 ? early : "round_prefer_floor");
  constexpr double slack = 1e-6;  // A place that should be whole or halfway may be a hair off.
  if (mode == "floor") return std::floor(place + slack);
  if (mode == "ceil") return std::ceil(place - slack);
  if (mode == "round_prefer_ceil") return std::floor(place + 0.5 + slack);
  if (mode != "round_prefer_floor") reject_attribute("nearest_mode", mode);
  return std::ceil(place - 0.5 - slack);
}

std::vector<Phases::Term> terms_at(const Call& call, double place, double scale) {
  const std::string_view mode = call.text("mode", "nearest");
  if (mode == "nearest") return {{static_cast<int>(nearest_to(call, place, scale))}};
  if (mode != "linear" && mode != "bilinear" && mode != "cubic") reject_attribute("mode", mode);
  if (scale < 1 && call.whole("antialias", 0) != 0) reject_attribute("antialias", "1");
  const int radius = mode == "cubic" ? 2 : 1;
  const double a = call.number("cubic_coeff_a", -0.75);
  std::vector<Phases::Term> terms;
  for (int offset = static_cast<int>(std::floor(place)) - radius + 1; offset < place + radius;
       ++offset) {
    const double d = std::abs(offset - place);
    const double cubic =
        d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
    if (d != 1) terms.push_back({offset, radius == 1 ? 1 - d : cubic});
  }
  return terms;
}

// From 12 pixels to 23, the nearest ones are those of a plain doubling. A U-Net does that to meet
// its other branch at an odd size.
std::optional<Phases> repeating_nearest(const Call& call, const Scaling& axis,
                                        const Mapping& mapping) {
  const auto source_of = [&](std::int64_t index) {
    const double place =
        (static_cast<double>(index) + mapping.shift) / mapping.scale + mapping.start;
    return static_cast<int>(nearest_to(call, place, mapping.scale));
  };
  const double ratio = std::round(mapping.scale);
  if (ratio < 1 || ratio > longest_period) return {};
  const auto period = static_cast<int>(ratio);
  call.budget().spend(axis.to);
  Phases phases{1, {}};
  for (int phase = 0; phase < period; ++phase) phases.terms.push_back({{source_of(phase)}});
  for (std::int64_t index = period; index < axis.to; ++index) {
    if (source_of(index) != index / period + phases.terms[index % period][0].offset) return {};
  }
  return phases;
}

Phases phases_of(const Call& call, const Scaling& axis) {
  const Mapping mapping = mapping_of(call, axis);
  for (int period = 1; period <= longest_period; ++period) {
    const double stride = std::round(period / mapping.scale);
    // This allows only for a scale's rounding to an f32.
    if (stride > longest_period || std::abs(stride * mapping.scale / period - 1) > 1e-7) continue;
    Phases phases{static_cast<int>(stride), {}};
    for (int phase = 0; phase < period; ++phase) {
      const double place = (phase + mapping.shift) * stride / period + mapping.start;
      phases.terms.push_back(terms_at(call, place, mapping.scale));
    }
    return phases;
  }
  if (call.text("mode", "nearest") == "nearest") {
    if (const auto phases = repeating_nearest(call, axis, mapping)) return *phases;
  }
  fail(
      "it scales {} pixels to {}, and gaso takes only ratios of whole numbers up to {}; pad or "
      "crop the picture to a multiple of the model's scale",
      axis.from, axis.to, longest_period);
}

Planes resample(const Call& call, const Planes& input, Size size,
                const std::array<Phases, 2>& axes) {
  if (call.text("mode", "nearest") == "nearest") {
    const network::Move move{.period = {axes[0].period(), axes[1].period()},
                             .stride = {axes[0].stride, axes[1].stride}};
    return call.steps.move(input, size, input.channels(), move, [&](Pair phase, int channel) {
      return std::pair{channel,
                       Pair{axes[0].terms[phase[0]][0].offset, axes[1].terms[phase[1]][0].offset}};
    });
  }
  if (call.text("mode", "") == "cubic" && call.whole("exclude_outside", 0) != 0)
    return mean_within_edges(call.steps, input, size, axes);
  return polyphase(call.steps, input,
                   {size, axes, ir::Border::clamp, std::vector<float>(input.channels())});
}

void resize(Call& call) {
  const Order order = call.features(0).order();
  const Planes& input = call.planes(0, order);
  const auto [across, down] = scalings_of(call, order);
  const Size size = checked_size(across.to, down.to);
  if (size == input.size) return call.give(input, order);
  const std::array axes{phases_of(call, across), phases_of(call, down)};
  // One pass is quicker until its phases make it too deep.
  constexpr int deepest_pass = 256;
  if (call.text("mode", "nearest") == "nearest" ||
      input.channels() * axes[0].period() * axes[1].period() <= deepest_pass)
    return call.give(resample(call, input, size, axes), order);
  const Planes wide =
      resample(call, input, checked_size(size.width, input.size.height), {axes[0], Phases{}});
  call.give(resample(call, wide, size, {Phases{}, axes[1]}), order);
}

}  // namespace

Operators resize_operators() { return {{"Resize", resize}, {"Upsample", resize}}; }

}  // namespace gaso::onnx

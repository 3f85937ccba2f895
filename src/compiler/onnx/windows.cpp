// Convolutions and pools.
#include "onnx/windows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "onnx/pointwise.hpp"

namespace gaso::onnx {
namespace {

// A transposed convolution shares its kernel out among its phases.
constexpr int longest_kernel = 4 * network::most_taps;

// The attributes of a window along one axis.
struct Span {
  int extent() const { return (count - 1) * dilation + 1; }

  int count = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;
  int after = 0;
};

using Spans = std::array<Span, 2>;

// ONNX lists rows before columns.
Spans spans_of(const Call& call, const Shape& kernel) {
  const Shape strides = call.list_like("strides", -1, {1, 1});
  const Shape dilations = call.list_like("dilations", -1, {1, 1});
  const Shape pads = call.list_like("pads", -1, {0, 0, 0, 0});
  const auto along = [&](int index) {
    return Span{within(kernel[index], 1, longest_kernel, "a kernel size"),
                within(strides[index], 1, longest_period, "a stride"),
                within(dilations[index], 1, network::longest_reach, "a dilation"),
                within(pads[index], 0, network::longest_reach, "a padding"),
                within(pads[index + 2], 0, network::longest_reach, "a padding")};
  };
  return {along(1), along(0)};
}

bool keeps_size(const Call& call) {
  const std::string_view mode = call.text("auto_pad", "NOTSET");
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") return true;
  if (mode != "NOTSET" && mode != "VALID" && !mode.empty()) reject_attribute("auto_pad", mode);
  return false;
}

void share_padding(const Call& call, std::int64_t total, Span& span) {
  const int shared = within(std::max<std::int64_t>(total, 0), 0, max_extent, "a padding");
  span.before = call.text("auto_pad", "") == "SAME_UPPER" ? shared / 2 : shared - shared / 2;
  span.after = shared - span.before;
}

// Settles the padding too.
Size windows_in(const Call& call, Size input, Spans& spans) {
  Pair counts{};
  for (int axis = 0; axis < 2; ++axis) {
    Span& span = spans[axis];
    const int length = input[axis];
    if (keeps_size(call))
      share_padding(call, round_down(length - 1, span.stride) + span.extent() - length, span);
    const int room = length + span.before + span.after - span.extent();
    counts[axis] = floor_div(room, span.stride) + 1;
    // A last window that is cut off counts if it starts before the padding does.
    if (call.whole("ceil_mode", 0) != 0 && room % span.stride != 0 &&
        counts[axis] * span.stride < length + span.before)
      ++counts[axis];
  }
  return checked_size(counts[0], counts[1]);
}

const Array& weights_of(const Call& call) {
  const Array& weights = call.constant(1);
  if (weights.shape().size() != 4 || weights.size() == 0)
    fail("its weights have the shape {}, and gaso convolves only in two dimensions",
         weights.shape());
  return weights;
}

std::vector<float> bias_of(const Call& call, std::int64_t count) {
  std::vector<float> bias(within(count, 1, network::most_channels, "a number of channels"));
  if (!call.has(2)) return bias;
  const Array& given = call.constant(2);
  if (given.size() != count) fail("it has {} biases for {} channels", given.size(), count);
  for (int channel = 0; channel < count; ++channel)
    bias[channel] = static_cast<float>(given[channel]);
  return bias;
}

int groups_of(const Call& call) {
  return within(call.whole("group", 1), 1, network::most_channels, "a number of groups");
}

[[noreturn]] void reject_weights(const Call& call) {
  fail("weights of shape {} in {} groups do not fit an input of shape {}", call.shape(1),
       groups_of(call), call.shape(0));
}

void convolve(Call& call) {
  const Planes& input = call.planes(0, channels_first);
  const Array& weights = weights_of(call);
  const Shape& shape = weights.shape();
  const int groups = groups_of(call);
  if (shape[0] % groups != 0 || shape[1] * groups != input.channels()) reject_weights(call);
  Spans spans = spans_of(call, {shape[2], shape[3]});
  Convolution convolution{.size = windows_in(call, input.size, spans),
                          .bias = bias_of(call, shape[0])};
  for (int axis = 0; axis < 2; ++axis) {
    convolution.taps[axis] = {spans[axis].count, -spans[axis].before, spans[axis].dilation};
    convolution.stride[axis] = spans[axis].stride;
  }
  convolution.write_weights = [&](int result, int channel, std::span<float> taps) {
    if (result / (shape[0] / groups) != channel / shape[1]) return;
    std::int64_t next = (result * shape[1] + channel % shape[1]) * std::ssize(taps);
    for (float& tap : taps) tap = static_cast<float>(weights[next++]);
  };
  call.give(call.steps.convolve(input, std::move(convolution)), channels_first);
}

// Input `i` adds its tap `k` to the result `i * stride - before + k * dilation`.
Phases transposed_phases(const Span& span) {
  Phases phases{.terms = std::vector<std::vector<Phases::Term>>(span.stride)};
  for (int phase = 0; phase < span.stride; ++phase) {
    for (int tap = 0; tap < span.count; ++tap) {
      const int distance = phase + span.before - tap * span.dilation;
      if (distance % span.stride == 0)
        phases.terms[phase].push_back({.offset = distance / span.stride, .tap = tap});
    }
  }
  return phases;
}

void convolve_transposed(Call& call) {
  const Planes& input = call.planes(0, channels_first);
  const Array& weights = weights_of(call);
  const Shape& shape = weights.shape();
  const int groups = groups_of(call);
  if (shape[0] % groups != 0 || shape[0] != input.channels()) reject_weights(call);
  Spans spans = spans_of(call, {shape[2], shape[3]});
  const Shape more = call.list_like("output_padding", -1, {0, 0});
  const Shape wanted = call.list_like("output_shape", -1, {0, 0});
  Polyphase sum{.bias = bias_of(call, shape[1] * groups)};
  std::array<std::int64_t, 2> lengths{};
  for (int axis = 0; axis < 2; ++axis) {
    Span& span = spans[axis];
    const std::int64_t length = input.size[axis];
    const std::int64_t full = (length - 1) * span.stride + span.extent() +
                              within(more[1 - axis], 0, network::longest_reach, "a padding");
    if (wanted[1 - axis] > 0 || keeps_size(call))
      share_padding(call, full - (wanted[1 - axis] > 0 ? wanted[1 - axis] : length * span.stride),
                    span);
    lengths[axis] = wanted[1 - axis] > 0 ? wanted[1 - axis] : full - span.before - span.after;
    within(span.before, 0, network::longest_reach, "a padding");
    sum.axes[axis] = transposed_phases(span);
  }
  sum.size = checked_size(lengths[0], lengths[1]);
  sum.kernel = [&](int result, int channel, Pair tap) {
    if (result / shape[1] != channel / (shape[0] / groups)) return 0.0;
    return weights[((channel * shape[1] + result % shape[1]) * shape[2] + tap[1]) * shape[3] +
                   tap[0]];
  };
  call.give(polyphase(call.steps, input, sum), channels_first);
}

void pool_means(Call& call) {
  const Planes& input = call.planes(0, channels_first);
  Spans spans = spans_of(call, call.list_like("kernel_shape", -1, {0, 0}));
  Polyphase sum{.size = windows_in(call, input.size, spans),
                .bias = std::vector<float>(input.channels())};
  const bool counts_padding = call.whole("count_include_pad", 0) != 0;
  bool is_padded = false, overhangs = false;
  for (int axis = 0; axis < 2; ++axis) {
    const Span& span = spans[axis];
    sum.axes[axis] = {span.stride, {{}}};
    for (int tap = 0; tap < span.count; ++tap)
      sum.axes[axis].terms[0].push_back({tap * span.dilation - span.before, 1.0 / span.count});
    is_padded = is_padded || span.before + span.after > 0;
    overhangs = overhangs || (sum.size[axis] - 1) * span.stride + span.extent() >
                                 input.size[axis] + span.before + span.after;
  }
  if (overhangs && is_padded && counts_padding)
    fail("ceil_mode=1 with count_include_pad=1 is not supported");
  call.give(overhangs || (is_padded && !counts_padding)
                ? mean_within_edges(call.steps, input, sum.size, sum.axes)
                : polyphase(call.steps, input, sum),
            channels_first);
}

// A window that reaches past an edge holds the sample at that edge, so clamping adds nothing new.
void pool_maxima(Call& call) {
  Planes planes = call.planes(0, channels_first);
  Spans spans = spans_of(call, call.list_like("kernel_shape", -1, {0, 0}));
  const Size size = windows_in(call, planes.size, spans);
  for (int axis = 0; axis < 2; ++axis) {
    const Span& span = spans[axis];
    if (span.dilation != 1) fail("dilations are not supported");
    network::Move how;
    how.stride[axis] = span.stride;
    std::vector<Planes> taps;
    for (int tap = 0; tap < within(span.count, 1, network::most_taps, "a kernel size"); ++tap) {
      Pair offset{};
      offset[axis] = tap - span.before;
      taps.push_back(call.steps.shift(
          planes, {size.width, axis == 0 ? planes.size.height : size.height}, offset, how));
    }
    planes = pointwise(call.steps, taps, [](const ir::Values& values) {
      ir::Value largest = values[0];
      for (const ir::Value value : std::span(values).subspan(1)) largest = max(largest, value);
      return largest;
    });
  }
  call.give(std::move(planes), channels_first);
}

void reduce_channels(Call& call, bool is_mean) {
  const Order order = call.features(0).order();
  const Planes& input = call.planes(0, order);
  const Shape axes = call.list("axes", 1).value_or(Shape{});
  if (axes.size() != 1 || axis_among(axes[0], 4) != order[channels])
    fail("gaso reduces the picture's features only over their channels");
  const float weight = is_mean ? 1.0F / static_cast<float>(input.channels()) : 1.0F;
  const auto write_weights = [&](int, int, std::span<float> taps) { taps[0] = weight; };
  const Features result(
      call.steps.convolve(input, {.size = input.size, .bias = {0}, .write_weights = write_weights}),
      order);
  Shape shape = result.shape();
  if (call.whole("keepdims", 1) == 0) shape.erase(shape.begin() + order[channels]);
  call.give(result.reshaped(shape));
}

network::Taps taps_around(const Phases& phases) {
  int first = INT_MAX, last = INT_MIN;
  for (const auto& terms : phases.terms) {
    for (const Phases::Term& term : terms) {
      first = std::min(first, term.offset);
      last = std::max(last, term.offset);
    }
  }
  return {last - first + 1, first};
}

}  // namespace

Planes polyphase(Steps& steps, const Planes& input, const Polyphase& sum) {
  const auto count = static_cast<int>(sum.bias.size());
  const Pair period{sum.axes[0].period(), sum.axes[1].period()};
  Convolution convolution{
      .size = {ceil_div(sum.size.width, period[0]), ceil_div(sum.size.height, period[1])},
      .taps = {taps_around(sum.axes[0]), taps_around(sum.axes[1])},
      .stride = {sum.axes[0].stride, sum.axes[1].stride},
      .border = sum.border};
  for (int phase = 0; phase < period[0] * period[1]; ++phase)
    std::ranges::copy(sum.bias, std::back_inserter(convolution.bias));
  convolution.write_weights = [&sum, count, period, window = convolution.taps](
                                  int index, int channel, std::span<float> taps) {
    const int phase = index / count, result = index % count;
    if (!sum.kernel && result != channel) return;
    for (const Phases::Term& down : sum.axes[1].terms[phase / period[0]]) {
      for (const Phases::Term& across : sum.axes[0].terms[phase % period[0]]) {
        const double factor = sum.kernel ? sum.kernel(result, channel, {across.tap, down.tap}) : 1;
        taps[(down.offset - window[1].first) * window[0].count + across.offset - window[0].first] =
            static_cast<float>(factor * across.weight * down.weight);
      }
    }
  };
  Planes phases = steps.convolve(input, std::move(convolution));
  if (period == Pair{1, 1}) return phases;
  return steps.move(phases, sum.size, count, {.period = period}, [&](Pair phase, int channel) {
    return std::pair{(phase[1] * period[0] + phase[0]) * count + channel, Pair{}};
  });
}

Planes mean_within_edges(Steps& steps, const Planes& input, Size size,
                         const std::array<Phases, 2>& axes) {
  const auto summed = [&](const Planes& planes) {
    return polyphase(steps, planes,
                     {.size = size, .axes = axes, .bias = std::vector<float>(planes.channels())});
  };
  const Planes ones =
      pointwise(steps, {Planes{input.size, {input.list[0]}}},
                [](const ir::Values& values) { return values[0].builder->real(1); });
  return pointwise(steps, {summed(input), summed(ones)},
                   [](const ir::Values& values) { return values[0] / values[1]; });
}

Operators window_operators() {
  return {{"AveragePool", pool_means},
          {"Conv", convolve},
          {"ConvTranspose", convolve_transposed},
          {"MaxPool", pool_maxima},
          {"ReduceMean", [](Call& call) { reduce_channels(call, true); }},
          {"ReduceSum", [](Call& call) { reduce_channels(call, false); }}};
}

}  // namespace gaso::onnx

#include "onnx/steps.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"

namespace gaso::onnx {
namespace {

using network::TensorId;

// What a pick or a step counts as in the budget, by the memory that it takes.
constexpr int numbers_per_pick = 4;
constexpr int numbers_per_step = 1024;

int checked_channels(std::int64_t channels) {
  return within(channels, 1, network::most_channels, "a number of channels");
}

void check_window(const Convolution& convolution) {
  for (int axis = 0; axis < 2; ++axis) {
    const network::Taps& taps = convolution.taps[axis];
    within(taps.count, 1, network::most_taps, "a kernel size");
    within(taps.last() - taps.first + 1, 1, network::longest_reach + 1, "a dilated kernel size");
    within(convolution.stride[axis], 1, network::longest_stride, "a stride");
  }
}

// Whether no tap lies beyond the edges of an input of that size.
bool stays_inside(const Convolution& convolution, Size size) {
  return std::ranges::all_of(std::array{0, 1}, [&](int axis) {
    const network::Taps& taps = convolution.taps[axis];
    const int last = (convolution.size[axis] - 1) * convolution.stride[axis];
    return taps.first >= 0 && last + taps.last() < size[axis];
  });
}

void absorb_padding(Planes& input, Convolution& convolution) {
  if (!input.unpadded) return;
  const Planes::Unpadded& padding = *input.unpadded;
  if (padding.border != convolution.border && !stays_inside(convolution, input.size)) return;
  convolution.border = padding.border;
  for (int axis = 0; axis < 2; ++axis) convolution.taps[axis].first -= padding.before[axis];
  input.list = padding.list;
}

template <class Visit>
void for_each_operand(network::Step& step, Visit visit) {
  if (auto* move = std::get_if<network::Move>(&step.work)) {
    for (network::Move::Pick& pick : move->picks) visit(pick.tensor);
    return;
  }
  auto& layer = std::get<network::Layer>(step.work);
  for (network::Input& input : layer.inputs) std::ranges::for_each(input.feature.operands, visit);
  std::ranges::for_each(layer.activation.operands, visit);
}

}  // namespace

int within(std::int64_t value, std::int64_t low, std::int64_t high, std::string_view what) {
  if (value < low || value > high)
    fail("it has {} of {}, and gaso takes {} to {}", what, value, low, high);
  return static_cast<int>(value);
}

Size checked_size(std::int64_t width, std::int64_t height) {
  if (std::min(width, height) < 1) fail("nothing is left of so small a picture; give a larger one");
  const Size size{within(width, 1, max_extent, "a width"),
                  within(height, 1, max_extent, "a height")};
  check_limit(Limit::pixels, width * height, "its result");
  return size;
}

Planes Steps::planes_of(TensorId tensor) const {
  Planes planes{network_[tensor].size};
  for (int channel = 0; channel < network_[tensor].channels; ++channel)
    planes.list.push_back({tensor, channel});
  return planes;
}

Planes Steps::add_source(Size size, int channels) {
  return planes_of(network_.add_source({size, channels}));
}

Planes Steps::add(Size size, int channels, std::variant<network::Layer, network::Move> work) {
  budget_.spend(numbers_per_step);
  const TensorId id = network_.add_step(name_, {size, checked_channels(channels)}, std::move(work));
  within(std::ssize(operands_of(network_.step_of(id))), 0, network::most_operands,
         "a number of joined tensors");
  return planes_of(id);
}

TensorId Steps::tensor_of(Planes& planes) {
  const TensorId first = planes.list[0].tensor;
  bool is_whole = network_[first].channels == planes.channels();
  for (int channel = 0; is_whole && channel < planes.channels(); ++channel)
    is_whole = planes.list[channel].tensor == first && planes.list[channel].channel == channel;
  if (!is_whole) planes.list = shift(planes, planes.size, {}).list;
  return planes.list[0].tensor;
}

Planes Steps::compute(network::Formula formula, Size size, int channels) {
  budget_.spend(std::ssize(formula.constants) * channels);
  return add(size, channels, network::Layer{.activation = std::move(formula)});
}

Planes Steps::convolve(Planes input, Convolution convolution) {
  check_window(convolution);
  const int results = checked_channels(std::ssize(convolution.bias));
  std::vector<TensorId> tensors;
  const auto count_channels = [&] {
    tensors.clear();
    for (const Plane& plane : input.list) find_or_add(tensors, plane.tensor);
    std::int64_t count = 0;
    for (const TensorId id : tensors) count += network_[id].channels;
    return count;
  };
  // Channels that are not read get weights of 0. Where they are many, a copy of the rest is
  // cheaper.
  constexpr int free_channels = 16;
  if (2 * count_channels() > std::int64_t{3} * std::max(input.channels(), free_channels))
    tensor_of(input);
  absorb_padding(input, convolution);
  const std::size_t area = std::size_t{1} * convolution.taps[0].count * convolution.taps[1].count;
  budget_.spend(count_channels() * results * static_cast<std::int64_t>(area));

  network::Layer layer{
      .stride = convolution.stride, .border = convolution.border, .bias = convolution.bias};
  for (const TensorId id : tensors) {
    layer.inputs.push_back({network::Formula::of_tensor(id), convolution.taps,
                            std::vector<float>(area * results * network_[id].channels)});
  }
  std::vector<float> taps(area);
  for (int index = 0; index < input.channels(); ++index) {
    const Plane plane = input.list[index];
    std::vector<float>& weights = layer.inputs[find_or_add(tensors, plane.tensor)].weights;
    for (int result = 0; result < results; ++result) {
      std::ranges::fill(taps, 0.0F);
      convolution.write_weights(result, index, taps);
      // These are added, since a concatenation may hold a channel twice.
      const std::size_t first = area * (result * network_[plane.tensor].channels + plane.channel);
      for (std::size_t tap = 0; tap < area; ++tap) weights[first + tap] += taps[tap];
    }
  }
  return add(convolution.size, results, std::move(layer));
}

Planes Steps::move(const Planes& input, Size size, int channels, network::Move move,
                   const Pick& pick) {
  for (const int period : move.period) within(period, 1, longest_period, "a scale");
  budget_.spend(std::int64_t{numbers_per_pick} * move.period[0] * move.period[1] *
                checked_channels(channels));
  for (int y = 0; y < move.period[1]; ++y) {
    for (int x = 0; x < move.period[0]; ++x) {
      for (int channel = 0; channel < channels; ++channel) {
        const auto [index, offset] = pick({x, y}, channel);
        move.picks.push_back({input.list[index].tensor, input.list[index].channel, offset});
      }
    }
  }
  return add(size, channels, std::move(move));
}

Planes Steps::shift(const Planes& input, Size size, Pair offset, network::Move how) {
  return move(input, size, input.channels(), std::move(how),
              [&](Pair, int channel) { return std::pair{channel, offset}; });
}

network::Network Steps::finish(Planes result) && {
  if (tensor_of(result) < network_.source_count()) result = shift(result, result.size, {});
  const TensorId last = tensor_of(result);
  std::vector<bool> is_needed(network_.tensors.size());
  is_needed[last] = true;
  for (network::Step& step : std::views::reverse(network_.steps)) {
    if (is_needed[step.result]) for_each_operand(step, [&](TensorId id) { is_needed[id] = true; });
  }
  network::Network kept{.is_fast = network_.is_fast};
  std::vector<TensorId> renamed(network_.tensors.size());
  kept.add_source(network_[0]);
  for (network::Step& step : network_.steps) {
    if (!is_needed[step.result]) continue;
    for_each_operand(step, [&](TensorId& id) { id = renamed[id]; });
    renamed[step.result] =
        kept.add_step(std::move(step.name), network_[step.result], std::move(step.work));
  }
  kept.results = {renamed[last]};
  verify(kept);
  return kept;
}

}  // namespace gaso::onnx

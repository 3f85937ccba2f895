#include "random_network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/half.hpp"
#include "ir/interpreter.hpp"
#include "ir/math.hpp"
#include "network/tiles.hpp"

namespace gaso::test {
namespace {

using namespace network;

std::vector<float> numbers(Random& random, std::size_t count, double most) {
  std::vector<float> list(count);
  for (float& one : list) one = static_cast<float>(most * random.between(-1000, 1000) / 1000);
  return list;
}

// Any tensor of that size, and of those channels unless they are 0.
std::optional<TensorId> one_like(Random& random, const Network& network, Size size, int channels) {
  std::vector<TensorId> found;
  for (TensorId id = 0; id < std::ssize(network.tensors); ++id) {
    if (network[id].size == size && (channels == 0 || network[id].channels == channels))
      found.push_back(id);
  }
  if (found.empty()) return std::nullopt;
  return found[random.between(0, static_cast<int>(found.size()) - 1)];
}

Formula random_feature(Random& random, const Network& network, TensorId id) {
  Formula feature = Formula::of_tensor(id);
  ir::Builder builder;
  ir::Value value = leaf(builder, Leaf::operand);
  if (random.one_in(4)) {
    feature.operands.push_back(
        one_like(random, network, network[id].size, network[id].channels).value_or(id));
    value = value + leaf(builder, Leaf::operand, 1);
  }
  if (random.one_in(4)) value = random.one_in(2) ? abs(value) : max(-value, 0) + 0.25;
  feature.code = builder.finish(std::array{value});
  return feature;
}

// It has `first` if that is given, and else a sum.
Formula random_activation(Random& random, const Network& network, const Tensor& shape,
                          std::optional<TensorId> first = {}) {
  Formula formula;
  ir::Builder builder;
  if (first) formula.operands.push_back(*first);
  ir::Value value = leaf(builder, first ? Leaf::operand : Leaf::sum);
  if (random.one_in(2)) {
    formula.constants.push_back(numbers(random, shape.channels, 1));
    value = select(value < 0, value * leaf(builder, Leaf::constant), value);
  } else if (random.one_in(2)) {
    value = random.one_in(2) ? ir::tanh(value) : value / (1 + ir::exp(-value));
  }
  if (const auto other = one_like(random, network, shape.size, shape.channels);
      other && random.one_in(2)) {
    value = value + leaf(builder, Leaf::operand, static_cast<int>(formula.operands.size()));
    formula.operands.push_back(*other);
  }
  formula.code = builder.finish(std::array{value});
  return formula;
}

ir::Border random_border(Random& random) {
  using enum ir::Border;
  return random.pick({zero, zero, clamp, clamp, reflect101, symmetric, wrap});
}

void add_layer(Random& random, Network& network, TensorId last) {
  const Size size = network[last].size;
  Layer layer{.border = random_border(random)};
  if (random.one_in(5)) layer.stride = {random.between(1, 4), random.between(1, 3)};
  const Tensor shape{
      {(size.width - 1) / layer.stride[0] + 1, (size.height - 1) / layer.stride[1] + 1},
      random.pick({1, 3, 4, 7, 8, 12, 16, 20, 32, 48, 64, 72}),
      random.one_in(3)};
  for (int count = random.pick({1, 1, 2, 3}); count > 0; --count) {
    const TensorId id = count == 1 ? last : one_like(random, network, size, 0).value_or(last);
    Input input{random_feature(random, network, id)};
    const bool is_usual = !random.one_in(3);
    for (Taps& taps : input.taps) {
      taps = is_usual ? Taps{3, -1, 1}
                      : Taps{random.pick({1, 1, 2, 5, 7}), random.between(-4, 1),
                             random.pick({1, 1, 2})};
    }
    const int terms = network[id].channels * input.taps[0].count * input.taps[1].count;
    input.weights = numbers(random, std::size_t{1} * shape.channels * terms, 1 / std::sqrt(terms));
    layer.inputs.push_back(std::move(input));
  }
  layer.bias = numbers(random, shape.channels, 0.5);
  layer.activation = random_activation(random, network, shape);
  network.add_step("layer", shape, std::move(layer));
}

void add_move(Random& random, Network& network, TensorId last) {
  const Size size = network[last].size;
  Move move{.period = {random.between(1, 3), random.between(1, 2)},
            .stride = {random.between(1, 2), random.between(1, 2)},
            .border = random_border(random),
            .fill = random.pick({0.0F, 0.5F})};
  const bool keeps_channels = random.one_in(2);
  const Tensor shape{{size.width * move.period[0] / move.stride[0] + random.between(1, 3),
                      size.height * move.period[1] / move.stride[1] + 1},
                     keeps_channels ? network[last].channels : random.between(1, 18)};
  for (int index = 0; index < move.period[0] * move.period[1] * shape.channels; ++index) {
    const TensorId id = index == 0 ? last : one_like(random, network, size, 0).value_or(last);
    move.picks.push_back(keeps_channels
                             ? Move::Pick{last, index % shape.channels, {-1, 0}}
                             : Move::Pick{id,
                                          random.between(0, network[id].channels - 1),
                                          {random.between(-2, 2), random.between(-2, 2)}});
  }
  network.add_step("move", shape, std::move(move));
}

class Definition {
 public:
  Definition(const Network& network, const std::vector<Image>& sources) : network_(network) {
    for (TensorId id = 0; id < std::ssize(network.tensors); ++id) {
      const bool is_source = id < network.source_count();
      const auto [size, channels, holds_halves] = network[id];
      features_.clear();
      if (const auto* layer = is_source ? nullptr : std::get_if<Layer>(&network.step_of(id).work)) {
        for (const Input& input : layer->inputs) {
          features_.push_back(
              tabulate(network[input.feature.operands[0]],
                       [&](int x, int y, int c) { return apply(input.feature, x, y, c, 0); }));
        }
      }
      tensors_.push_back(tabulate(network[id], [&, rounds = holds_halves](int x, int y, int c) {
        if (is_source) return static_cast<float>(read_sample(sources[id], x, y, c, 0));
        const float value =
            std::visit([&](const auto& work) { return of(work, network[id], x, y, c); },
                       network.step_of(id).work);
        return rounds ? half_to_float(float_to_half(value)) : value;
      }));
    }
  }

  const std::vector<float>& operator[](TensorId id) const { return tensors_[id].samples; }

 private:
  struct Table {
    // Beyond the edge, nothing stands for a zero border.
    const float* at(int x, int y, ir::Border border = ir::Border::inside) const {
      x = ir::apply_border(border, x, shape.size.width);
      y = ir::apply_border(border, y, shape.size.height);
      return x < 0 || y < 0
                 ? nullptr
                 : &samples[std::size_t{1} * (y * shape.size.width + x) * shape.channels];
    }

    Tensor shape;
    std::vector<float> samples;
  };

  static Table tabulate(const Tensor& shape, const std::function<float(int, int, int)>& value) {
    Table table{shape};
    for (int pixel = 0; pixel < shape.size.width * shape.size.height; ++pixel) {
      for (int c = 0; c < shape.channels; ++c)
        table.samples.push_back(value(pixel % shape.size.width, pixel / shape.size.width, c));
    }
    return table;
  }

  float apply(const Formula& formula, int x, int y, int c, float sum) const {
    std::vector<std::uint32_t> leaves;
    for (int index = 0; index < std::ssize(formula.code.uniforms); ++index) {
      const auto [kind, which] = leaf_of(formula.code, {.immediate = index});
      leaves.push_back(std::bit_cast<std::uint32_t>(
          kind == Leaf::sum       ? sum
          : kind == Leaf::operand ? tensors_[formula.operands[which]].at(x, y)[c]
                                  : formula.constants[which][c]));
    }
    return std::bit_cast<float>(ir::Interpreter(formula.code, leaves, {}).run(0, 0)[0]);
  }

  float of(const Layer& layer, const Tensor& /*shape*/, int x, int y, int c) const {
    double sum = layer.inputs.empty() ? 0 : layer.bias[c];
    for (std::size_t index = 0; const Input& input : layer.inputs) {
      const Table& feature = features_[index++];
      const auto [across, down] = input.taps;
      const int taps = across.count * down.count;
      for (int tap = 0; tap < taps; ++tap) {
        const float* pixel =
            feature.at(x * layer.stride[0] + across.at(tap % across.count),
                       y * layer.stride[1] + down.at(tap / across.count), layer.border);
        for (int k = 0; pixel != nullptr && k < feature.shape.channels; ++k)
          sum += double{pixel[k]} * input.weights[(c * feature.shape.channels + k) * taps + tap];
      }
    }
    return apply(layer.activation, x, y, c, static_cast<float>(sum));
  }

  float of(const Move& move, const Tensor& shape, int x, int y, int c) const {
    const auto [across, down] = move.period;
    const Move::Pick& pick = move.picks[(y % down * across + x % across) * shape.channels + c];
    const float* pixel =
        tensors_[pick.tensor].at(x / across * move.stride[0] + pick.offset[0],
                                 y / down * move.stride[1] + pick.offset[1], move.border);
    return pixel == nullptr ? move.fill : pixel[pick.channel];
  }

  const Network& network_;
  std::vector<Table> tensors_;
  std::vector<Table> features_;
};

}  // namespace

Layer plain_layer(Random& random, const Network& network, TensorId from, int channels) {
  const int terms = 9 * network[from].channels;
  return {.inputs = {{Formula::of_tensor(from),
                      {{{3, -1, 1}, {3, -1, 1}}},
                      numbers(random, std::size_t{1} * channels * terms, std::sqrt(3.0 / terms))}},
          .bias = numbers(random, channels, 0.1)};
}

Network random_network(unsigned seed) {
  Random random(seed);
  Network network;
  const Size size =
      random.pick<Size>({{1, 1}, {2, 9}, {7, 3}, {19, 13}, {33, 18}, {70, 9}, {5, 40}, {131, 5}});
  for (int count = random.between(1, 2); count > 0; --count)
    network.add_source({size, random.between(1, 4), random.one_in(2)});
  for (int count = random.between(2, 5); count > 0; --count) {
    const TensorId last = static_cast<TensorId>(network.tensors.size()) - 1;
    const Tensor shape{network[last].size, network[last].channels};
    if (random.one_in(5) && shape.size.width * shape.size.height < 800) {
      add_move(random, network, last);
    } else if (random.one_in(4)) {
      network.add_step("arithmetic", shape,
                       Layer{.activation = random_activation(random, network, shape, last)});
    } else {
      add_layer(random, network, last);
    }
  }
  network.results = {network.steps.back().result};
  const TensorId other = one_like(random, network, network.tensors.back().size, 0).value_or(0);
  if (other >= network.source_count() && other != network.results[0])
    network.results.push_back(other);
  return network;
}

std::vector<Image> sources_for(const Network& network) {
  std::vector<Image> images;
  for (TensorId id = 0; id < network.source_count(); ++id) {
    const auto [size, channels, holds_halves] = network[id];
    const View view = images.emplace_back(
        Layout{size.width,
               size.height,
               {Channels::rgba, holds_halves ? SampleType::f16 : SampleType::f32}});
    Random random(id);
    for (int i = 0; i < 4 * size.width * size.height; ++i) {
      write_sample(view, i / 4 % size.width, i / 4 / size.width, i % 4, 0,
                   i % 4 < channels ? random.between(0, 1000) / 1000.0 : 0);
    }
  }
  return images;
}

std::vector<double> defined_results(const Network& network, const std::vector<Image>& sources) {
  const Definition tensors(network, sources);
  std::vector<double> samples;
  for (const TensorId id : network.results)
    std::ranges::copy(tensors[id], std::back_inserter(samples));
  return samples;
}

std::vector<double> results_in(const Network& network, const ConstView& planes) {
  std::vector<double> samples;
  for (std::size_t index = 0; index < network.results.size(); ++index) {
    const auto [size, channels, holds_halves] = network[network.results[index]];
    for (int pixel = 0; pixel < size.width * size.height; ++pixel) {
      for (int c = 0; c < channels; ++c) {
        const int top = (first_plane(network, index) + c / plane_channels) * size.height;
        samples.push_back(read_sample(planes, pixel % size.width, top + pixel / size.width,
                                      c % plane_channels, 0));
      }
    }
  }
  return samples;
}

}  // namespace gaso::test

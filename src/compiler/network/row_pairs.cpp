#include "network/row_pairs.hpp"

#include <algorithm>

namespace gaso::network {

bool pairs_rows(const Network& network, const Step& step) {
  // Narrower layers would lose more in making points than they save.
  constexpr int fewest_channels = 16;
  const auto* layer = std::get_if<Layer>(&step.work);
  if (layer == nullptr || layer->is_whole || layer->stride != std::array{1, 1}) return false;
  int channels = 0;
  for (const Input& input : layer->inputs) {
    if (input.taps[1] != Taps{3, reach_of(*layer, 1)[0], 1}) return false;
    channels += network.channels_of(input);
  }
  return std::min(channels, network[step.result].channels) >= fewest_channels;
}

std::vector<float> point_weights(const Input& input) {
  const std::size_t across = input.taps[0].count;
  std::vector<float> weights(input.weights.size() / 3 * pair_points);
  for (std::size_t column = 0; column < input.weights.size() / 3; ++column) {
    const float* rows = &input.weights[column / across * 3 * across + column % across];
    float* points = &weights[column / across * pair_points * across + column % across];
    const double outer = double{rows[0]} + rows[2 * across];
    points[0] = rows[0];
    points[across] = static_cast<float>((outer + rows[across]) / 2);
    points[2 * across] = static_cast<float>((outer - rows[across]) / 2);
    points[3 * across] = rows[2 * across];
  }
  return weights;
}

}  // namespace gaso::network

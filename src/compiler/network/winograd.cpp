#include "network/winograd.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gaso::network {

int band_rows_of(const Network& network, const Step& step) {
  // Narrower layers would lose more in making points than they save.
  constexpr int fewest_inputs = 16;
  constexpr int fewest_results = 8;
  // A GPU's shared memory must hold the columns of a whole band.
  constexpr int widest_window = 64;
  // Tiles overlap by a whole band for each layer, which a deeper network cannot afford.
  constexpr std::size_t most_steps_for_four = 64;
  const auto* layer = std::get_if<Layer>(&step.work);
  if (layer == nullptr || layer->is_whole || layer->stride != std::array{1, 1}) return 1;
  int channels = 0;
  for (const Input& input : layer->inputs) {
    if (input.taps[1] != Taps{3, reach_of(*layer, 1)[0], 1}) return 1;
    if (input.taps[0].last() - input.taps[0].first >= widest_window) return 1;
    channels += network.channels_of(input);
  }
  if (channels < fewest_inputs || network[step.result].channels < fewest_results) return 1;
  return network.steps.size() <= most_steps_for_four ? 4 : 2;
}

ir::Span rows_involved(int band_rows, ir::Span made) {
  if (band_rows <= 2) return made;
  return {round_down(made.begin, band_rows), round_up(made.end, band_rows)};
}

std::vector<float> point_weights(const Input& input, int band_rows) {
  // For each point, the factors of the three rows of taps, and their divisor.
  using Factors = std::array<double, 4>;
  static const std::vector<Factors> of_two{{1, 0, 0, 1}, {1, 1, 1, 2}, {1, -1, 1, 2}, {0, 0, 1, 1}};
  static const std::vector<Factors> of_four{{1, 0, 0, 4},  {1, 1, 1, -6},  {1, -1, 1, -6},
                                            {1, 2, 4, 24}, {1, -2, 4, 24}, {0, 0, 1, 1}};
  const std::vector<Factors>& points = band_rows == 2 ? of_two : of_four;
  const std::size_t across = input.taps[0].count;
  std::vector<float> weights(input.weights.size() / 3 * points.size());
  float* next = weights.data();
  for (std::size_t window = 0; window < input.weights.size(); window += 3 * across) {
    for (const auto [top, middle, bottom, divisor] : points) {
      for (std::size_t column = 0; column < across; ++column) {
        const float* rows = &input.weights[window + column];
        *next++ = static_cast<float>(
            (top * rows[0] + bottom * rows[2 * across] + middle * rows[across]) / divisor);
      }
    }
  }
  return weights;
}

}  // namespace gaso::network
